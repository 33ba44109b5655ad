/** A remote server's tokens. Nothing here waits for a person: login.ts does that. */
import {
  type AuthProvider,
  auth,
  computeScopeUnion,
  extractWWWAuthenticateParams,
  InsufficientScopeError,
  type OAuthClientProvider,
  type OAuthDiscoveryState,
  SdkHttpError,
  type StoredOAuthClientInformation,
  type StoredOAuthTokens,
} from "@modelcontextprotocol/client";
import type { McpAddress } from "../../core/mcp.ts";
import { signingWith } from "./client-key.ts";
import { LoginNeeded } from "./failures.ts";
import { fetchThrough } from "./fetch.ts";
import { ServerRecord } from "./records.ts";
import type { McpSupplies } from "./supplies.ts";

export interface Login {
  /** Absent for client credentials, where nobody is sent anywhere. */
  redirectUrl?: string;
  client?: StoredOAuthClientInformation;
  discovery?: OAuthDiscoveryState;
  tokens?: StoredOAuthTokens;
  verifier?: string;
}

/** What the server asked for when it refused. The next login asks for that. */
interface Challenge {
  scope?: string;
  resourceMetadataUrl?: string | URL;
}

export class Credentials implements AuthProvider {
  readonly login: ServerRecord<Login>;
  readonly challenge: ServerRecord<Challenge>;
  readonly #name: string;
  readonly #address: McpAddress;
  readonly #supplies: McpSupplies;
  /** An Authorization header in the configuration takes the place of OAuth. */
  readonly hasHeader: boolean;
  #sent: string | undefined;
  #renewing: Promise<void> | undefined;

  constructor(name: string, address: McpAddress, supplies: McpSupplies) {
    this.#name = name;
    this.#address = address;
    this.#supplies = supplies;
    this.login = new ServerRecord(supplies, `${name}.login`, [address.url, address.oauth.clientId]);
    this.challenge = new ServerRecord(supplies, `${name}.challenge`, address.url);
    this.hasHeader = Object.keys(address.headers).some((header) => header.toLowerCase() === "authorization");
  }

  /** Read each time, since another process may have logged in or out, or renewed it. */
  async token(): Promise<string | undefined> {
    this.#sent = this.hasHeader ? undefined : this.login.read()?.tokens?.access_token;
    return this.#sent;
  }

  secrets(): string[] {
    return this.#sent ? [this.#sent] : [];
  }

  /** One renewal at a time, since a refresh token may be good only once. */
  async onUnauthorized({ response }: { response: Response }): Promise<void> {
    if (this.hasHeader) return;
    this.#renewing ??= this.#renew(extractWWWAuthenticateParams(response)).finally(() => {
      this.#renewing = undefined;
    });
    await this.#renewing;
  }

  /** Gives the remedy, if the failure was about authorization. */
  async explain(error: unknown): Promise<Error | undefined> {
    if (error instanceof LoginNeeded) return error;
    const lacksScope = error instanceof InsufficientScopeError;
    if (!lacksScope && !(error instanceof SdkHttpError && error.status === 401)) return undefined;
    if (this.hasHeader) return new Error(`The MCP server ${this.#name} refused its Authorization header. Correct it.`);
    if (!lacksScope) return new LoginNeeded(this.#name, "refused its token");
    const scope = computeScopeUnion(this.login.read()?.tokens?.scope, error.requiredScope);
    await this.#note({ scope, resourceMetadataUrl: error.resourceMetadataUrl });
    return new LoginNeeded(this.#name, "needs a login with more rights");
  }

  /** Takes one step of OAuth, and saves the tokens if that yields any. Otherwise it gives the address of the login. */
  async authorize(login: Login, step: { state?: string; code?: string; iss?: string } = {}): Promise<URL | undefined> {
    const { url: serverUrl, oauth } = this.#address;
    const { scope, resourceMetadataUrl } = this.challenge.read() ?? {};
    let address: URL | undefined;
    const provider = this.#providerFor(login, step.state ?? "", (url) => {
      address = url;
    });
    await auth(provider, {
      serverUrl,
      scope: computeScopeUnion(oauth.scope, scope),
      resourceMetadataUrl: resourceMetadataUrl ? new URL(resourceMetadataUrl) : undefined,
      authorizationCode: step.code,
      iss: step.iss,
      // Without the configured headers, which are for the MCP server alone.
      fetchFn: fetchThrough(this.#supplies),
    });
    if (!address) await this.login.write({ ...login, verifier: undefined });
    return address;
  }

  async #renew(challenge: Challenge): Promise<void> {
    const refused = this.#sent;
    const isRenewed = (): boolean => (this.login.read()?.tokens?.access_token ?? refused) !== refused;
    if (isRenewed()) return;
    await this.#note(challenge);
    const login = this.login.read();
    if (this.#address.oauth.grant === "client_credentials") return void (await this.authorize({ ...login }));
    if (!login) throw new LoginNeeded(this.#name);
    if (login.tokens?.refresh_token && !(await this.authorize(login))) return;
    if (!isRenewed()) throw new LoginNeeded(this.#name, "has a login that has expired and could not be renewed");
  }

  #note({ scope, resourceMetadataUrl }: Challenge): Promise<void> {
    const earlier = this.challenge.read();
    return this.challenge.write({
      scope: computeScopeUnion(earlier?.scope, scope),
      resourceMetadataUrl: resourceMetadataUrl ?? earlier?.resourceMetadataUrl,
    });
  }

  /** It changes only `login`, so a step that fails leaves what is on disk as it was. */
  #providerFor(login: Login, state: string, redirectToAuthorization: (url: URL) => void): OAuthClientProvider {
    const { clientId, clientSecret, privateKey, clientMetadataUrl, grant } = this.#address.oauth;
    const { redirectUrl } = login;
    const keep = (part: Login): void => void Object.assign(login, part);
    return {
      redirectUrl,
      clientMetadataUrl,
      clientMetadata: {
        client_name: "Holdfast",
        redirect_uris: redirectUrl ? [redirectUrl] : [],
        grant_types: redirectUrl ? ["authorization_code", "refresh_token"] : ["client_credentials"],
        response_types: ["code"],
      },
      sdkLogger: { warn: this.#supplies.log.debug },
      state: () => state,
      clientInformation: () =>
        clientId ? { client_id: clientId, client_secret: clientSecret, issuer: login.client?.issuer } : login.client,
      saveClientInformation: (client) => keep({ client: clientId ? { ...client, client_secret: undefined } : client }),
      tokens: () => login.tokens,
      saveTokens: (tokens) => keep({ tokens }),
      discoveryState: () => login.discovery,
      saveDiscoveryState: (discovery) => keep({ discovery }),
      codeVerifier: () => login.verifier ?? "",
      saveCodeVerifier: (verifier) => keep({ verifier }),
      invalidateCredentials: () => keep({ tokens: undefined }),
      redirectToAuthorization,
      addClientAuthentication: clientId && privateKey ? signingWith(clientId, privateKey) : undefined,
      prepareTokenRequest: (scope) =>
        grant === "client_credentials"
          ? new URLSearchParams({ grant_type: grant, ...(scope && { scope }) })
          : undefined,
    };
  }
}

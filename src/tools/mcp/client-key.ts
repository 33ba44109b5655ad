import { createPrivateKey, type JsonWebKey } from "node:crypto";
import { type AddClientAuthentication, createPrivateKeyJwtAuth } from "@modelcontextprotocol/client";

/** By the curve of a key, or else by its type. */
const ALGORITHMS: Record<string, string> = { RSA: "RS256", "P-256": "ES256", "P-384": "ES384", "P-521": "ES512" };

/** A client proves itself with a signed token, as RFC 7523 has it. */
export function signingWith(clientId: string, pem: string): AddClientAuthentication {
  const privateKey = readKey(pem);
  const alg = ALGORITHMS[privateKey.crv ?? privateKey.kty ?? ""];
  if (!alg) throw new Error("its oauth.privateKey must be an RSA or EC key in PEM, without a passphrase.");
  return createPrivateKeyJwtAuth({ issuer: clientId, subject: clientId, privateKey, alg });
}

function readKey(pem: string): JsonWebKey {
  try {
    return createPrivateKey(pem).export({ format: "jwk" });
  } catch {
    return {};
  }
}

const ABOUT = "https://www.microsoft.com/microsoft-teams";

/** The manifest.json of the app package. Teams insists on the three addresses, and only shows them. */
export function manifestFor(appId: string): object {
  return {
    $schema: "https://developer.microsoft.com/json-schemas/teams/v1.19/MicrosoftTeams.schema.json",
    manifestVersion: "1.19",
    version: "1.0.0",
    id: appId,
    name: { short: "Holdfast", full: "Holdfast agent" },
    description: { short: "Your own AI agent", full: "Talk to the agent that runs on your own machine." },
    developer: { name: "Holdfast", websiteUrl: ABOUT, privacyUrl: ABOUT, termsOfUseUrl: ABOUT },
    icons: { color: "color.png", outline: "outline.png" },
    accentColor: "#FFFFFF",
    bots: [{ botId: appId, scopes: ["personal", "team", "groupChat"], supportsFiles: true, isNotificationOnly: false }],
    validDomains: [],
  };
}

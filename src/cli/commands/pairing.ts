import type { Person } from "../../core/channel.ts";
import { type Flags, withClient } from "../connect.ts";
import { printListing } from "../listing.ts";
import { note, oneLine } from "../output.ts";

export async function list(flags: Flags): Promise<void> {
  const { people } = await withClient(flags, (client) => client.request("pairing.list", {}));
  printListing(
    flags,
    people,
    {
      PERSON: ({ channel, id }) => `${channel}:${id}`,
      NAME: ({ name }) => name ?? null,
      ROLE: ({ role }) => role,
      CODE: ({ code }) => code ?? null,
      SINCE: ({ since }) => since ?? "in the configuration",
    },
    "Nobody is admitted or waiting. Whoever writes to the bot gets a code.",
  );
}

export async function approve(flags: Flags & { owner?: boolean; guest?: boolean }, code: string): Promise<void> {
  const role = flags.owner ? "owner" : "guest";
  const person = await withClient(flags, (client) => client.request("pairing.approve", { code, role }));
  note(`${describe(person)} is now ${flags.owner ? "an owner, with all your rights" : "a guest, in a sandbox"}.`);
  const again = `\`holdfast pairing revoke ${person.channel}:${person.id}\``;
  if (!flags.owner && !flags.guest)
    note(oneLine(`If that is you, run ${again}, write again, and approve with --owner.`));
}

export async function deny(flags: Flags, code: string): Promise<void> {
  const person = await withClient(flags, (client) => client.request("pairing.deny", { code }));
  note(`${describe(person)} is ignored from now on. \`holdfast pairing revoke\` undoes that.`);
}

export async function revoke(flags: Flags, who: string): Promise<void> {
  const person = await withClient(flags, (client) => client.request("pairing.revoke", { person: who }));
  note(`${describe(person)} is a stranger again.`);
}

function describe({ channel, id, name }: Person): string {
  return oneLine(`${channel}:${id}${name ? ` (${name})` : ""}`);
}

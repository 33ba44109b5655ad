import type { ChatSupplies } from "../core/chat.ts";

const KEPT = 200;

/** The direct chats that a bot has heard from, for platforms where it cannot list them. */
export class DirectChats {
  readonly ids: Set<string>;
  readonly #supplies: ChatSupplies;

  static async open(supplies: ChatSupplies): Promise<DirectChats> {
    return new DirectChats(supplies, await supplies.recall<string[]>("directChats"));
  }

  private constructor(supplies: ChatSupplies, ids: string[] | undefined) {
    this.ids = new Set(ids);
    this.#supplies = supplies;
  }

  /** The one that was heard from last is forgotten last, so strangers do not crowd out the owner. */
  async note(id: string): Promise<void> {
    if ([...this.ids].at(-1) === id) return;
    this.ids.delete(id);
    await this.#supplies.remember("directChats", [...this.ids.add(id)].slice(-KEPT));
  }
}

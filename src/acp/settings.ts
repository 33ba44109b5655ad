import type * as acp from "@agentclientprotocol/sdk";
import { OWN_MODEL } from "../core/model.ts";
import type { BackendProcess } from "./process.ts";

/** What the agents that we know of call the mode that asks. */
const ASKING_MODES = ["default", "read-only", "ask", "manual"];
const CATEGORIES = new Map([
  ["model", "model"],
  ["reasoning", "thought_level"],
]);

type Select = acp.SessionConfigOption & { type: "select" };

/** The mode and the options of one backend's session. */
export class SessionSettings {
  readonly #process: BackendProcess;
  readonly #sessionId: string;
  readonly #modes: acp.SessionModeState | undefined;
  #options: acp.SessionConfigOption[];
  /** For a backend that has no option for it. */
  #model = OWN_MODEL;
  readonly #firstModel: string | undefined;

  constructor(process: BackendProcess, sessionId: string, { modes, configOptions }: acp.LoadSessionResponse) {
    this.#process = process;
    this.#sessionId = sessionId;
    this.#modes = modes ?? undefined;
    this.#options = configOptions ?? [];
    this.#firstModel = this.#find("model")?.currentValue;
  }

  get model(): string {
    return this.#find("model")?.currentValue ?? this.#model;
  }

  get optionIds(): string[] {
    return this.#options.filter((option) => option.type === "select" && !isMode(option)).map(({ id }) => id);
  }

  note(update: acp.SessionUpdate): void {
    if (update.sessionUpdate === "config_option_update") this.#options = update.configOptions;
    if (update.sessionUpdate === "current_mode_update" && this.#modes) this.#modes.currentModeId = update.currentModeId;
  }

  /** A backend whose asking mode cannot be told is not used. One that has no modes is taken as it is. */
  async enterMode(readOnly: boolean): Promise<void> {
    const { name, mode, readOnlyMode } = this.#process.backend;
    const option = this.#find("mode");
    const offered = this.#modes?.availableModes.map(({ id }) => id) ?? (option ? valuesOf(option) : []);
    const named = readOnly ? readOnlyMode : mode;
    if (offered.length === 0 && named === undefined) return;
    const modeId = named ?? ASKING_MODES.find((id) => offered.includes(id));
    if (modeId === undefined || !offered.includes(modeId)) {
      const key = `acp.backends.${name}.${readOnly ? "readOnlyMode" : "mode"}`;
      throw new Error(`The modes of ${name} are: ${offered.join(", ") || "none"}. Set ${key} to one that asks first.`);
    }
    if (!this.#modes) return this.#set(option as Select, modeId);
    if (this.#modes.currentModeId === modeId) return;
    await this.#process.request("session/set_mode", { sessionId: this.#sessionId, modeId });
    this.#modes.currentModeId = modeId;
  }

  async choose(key: string, given: string): Promise<void> {
    const { name } = this.#process.backend;
    const value = key === "model" && given === OWN_MODEL ? (this.#firstModel ?? given) : given;
    const option = this.#find(CATEGORIES.get(key) ?? key) ?? this.#find(key);
    if (option && isMode(option)) throw new Error(`Set the mode of ${name} with acp.backends.${name}.mode.`);
    // As with models, a level that the backend does not have is no reason to leave a message unanswered.
    if (key === "reasoning" && !(option && valuesOf(option).includes(value))) return;
    if (option) return this.#set(option, value);
    if (key !== "model")
      throw new Error(`${name} has no option ${key}. It has: ${this.optionIds.join(", ") || "none"}.`);
    if (value === this.#model || value === OWN_MODEL) return;
    // The protocol's earlier way, and the only one that Gemini CLI has.
    await this.#process.request("session/set_model", { sessionId: this.#sessionId, modelId: value });
    this.#model = value;
  }

  async #set(option: Select, value: string): Promise<void> {
    if (option.currentValue === value) return;
    const params = { sessionId: this.#sessionId, configId: option.id, value };
    const setting = this.#process.request<acp.SetSessionConfigOptionResponse>("session/set_config_option", params);
    const { configOptions } = await setting.catch((error: Error) => {
      throw new Error(`${error.message} Its values for ${option.id} are: ${valuesOf(option).join(", ")}.`);
    });
    this.#options = configOptions;
  }

  #find(key: string): Select | undefined {
    const selects = this.#options.filter((option) => option.type === "select");
    return selects.find(({ category }) => category === key) ?? selects.find(({ id }) => id === key);
  }
}

/** A category is optional. */
function isMode({ category, id }: Select): boolean {
  return category === "mode" || id === "mode";
}

function valuesOf({ options }: Select): string[] {
  return options.flatMap((choice) => ("group" in choice ? choice.options : [choice])).map(({ value }) => value);
}

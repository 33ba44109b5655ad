import { arr, map, obj, opt, str } from "@earendil-works/pi-schema";
import { milliseconds, secret, text } from "./fields.ts";

const backend = obj({
  command: opt(
    arr(str({ minLength: 1 }), {
      description:
        "The program and its arguments. It starts in the workspace, so give a name on PATH or an absolute path.",
      minItems: 1,
    }),
  ),
  env: opt(
    map(secret("The variable's value."), {
      description: "Added to its environment. One whose name speaks of a key, token or password is a secret.",
    }),
  ),
  mode: opt(
    text(
      "Its mode that asks before it acts, set before every turn. A backend that has modes but not this one is refused. Default: default, read-only, ask or manual.",
    ),
  ),
  readOnlyMode: opt(
    text("Its mode that changes nothing unasked. Read-only sessions need one, and of the presets only codex has it."),
  ),
  options: opt(map(text("The option's value."), { description: "Its session options, by id." })),
});

export const backendSettings = {
  backends: opt(map(backend, { description: "External agents of your own, and changes to the presets, by name." })),
  startTimeoutMs: opt(milliseconds("How long a backend may take over a request other than a prompt.", 30_000)),
  stallTimeoutMs: opt(milliseconds("How long a backend may be silent in a turn, with no call under way.", 600_000)),
  idleTimeoutMs: opt(
    milliseconds("How long a backend is kept running after a turn. A one-shot subagent's exits at once.", 600_000),
  ),
};

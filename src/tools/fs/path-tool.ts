import { str } from "@earendil-works/pi-schema";
import type { Tool, ToolContext, ToolResult } from "../../core/tool.ts";
import { judgedPath, pathToJudge, realEntryPath, realPath } from "../real-path.ts";
import { explain } from "./errors.ts";

export const pathParameter = str({ description: "Relative or absolute" });

/** A tool that does one thing to one path. Its functions are given the real path that policy judged. */
export interface PathTool<Params> extends Omit<Tool<Params>, "handler" | "effects" | "preview"> {
  effect: "read" | "write" | "delete";
  run(path: string, params: Params, context: ToolContext): Promise<ToolResult>;
  preview?(path: string, params: Params, context: ToolContext): Promise<string>;
}

export function pathTool<Params extends { path?: string }>(definition: PathTool<Params>): Tool<Params> {
  const { effect, run, preview, ...tool } = definition;
  const resolve = effect === "delete" ? realEntryPath : realPath;

  function onJudgedPath<Result>(act: (path: string, params: Params, context: ToolContext) => Promise<Result>) {
    return async (params: Params, context: ToolContext): Promise<Result> => {
      const path = await judgedPath(params, params.path ?? ".", context, resolve);
      return act(path, params, context).catch((error: unknown) => {
        throw explain(error, path);
      });
    };
  }

  return {
    ...tool,
    repeatable: effect === "read",
    effects: async (params, context) => [
      { kind: effect, path: await pathToJudge(params, params.path ?? ".", context, resolve) },
    ],
    handler: onJudgedPath(run),
    preview: preview && onJudgedPath(preview),
  };
}

import type { Config, Environment, ProviderConfig } from "../core/config.ts";
import { formatModelRef, type Model, type ModelRef, type Models } from "../core/model.ts";
import { rest } from "../core/pace.ts";

interface Opened {
  settings: ProviderConfig | undefined;
  env: Environment;
  model: Model;
}

/** Loads nothing until a model is asked for. A model is kept until a reload replaces its settings. */
export function createModels(config: () => Pick<Config, "providers" | "env">): Models {
  const opened = new Map<string, Opened>();
  return {
    async get(ref: ModelRef): Promise<Model> {
      const { providers, env } = config();
      const settings = Object.hasOwn(providers, ref.provider) ? providers[ref.provider] : undefined;
      const known = opened.get(formatModelRef(ref));
      if (known && known.settings === settings && known.env === env) return known.model;
      const { openModel } = await import("./remote-model.ts");
      const model = await openModel(ref, settings, env);
      opened.set(formatModelRef(ref), { settings, env, model });
      // Every turn that has waited for the library to load would go on in the same tick.
      await rest();
      return model;
    },
  };
}

import fc from "fast-check";
import { expect, test } from "vitest";
import { type Message, textBlock, textOf } from "../../src/core/messages.ts";
import { applyTrim, type Exchange, nextRemedy, slideWindow, type Trim, tokensIn } from "../../src/core/trim.ts";
import { unpaired } from "./pairing.ts";
import { SEEDED } from "./simulation.ts";

const RUNS = { ...SEEDED, numRuns: 300 };
const IMAGE = { type: "image", mimeType: "image/png", data: "AAAA" } as const;

const shapes = fc.record({
  failed: fc.boolean(),
  image: fc.boolean(),
  /** For each step, the lengths of its calls' results. */
  steps: fc.array(fc.array(fc.constantFrom(0, 520, 600, 3000, 20_000), { maxLength: 3 }), { maxLength: 3 }),
});
const contexts = fc.array(shapes, { minLength: 1, maxLength: 6 }).map((turns) =>
  turns.map(({ failed, image, steps }, turn): Exchange => {
    const work = steps.flatMap((lengths, step): Message[] => {
      const calls = lengths.map((_, call) => ({
        type: "tool_call" as const,
        id: `${turn}.${step}.${call}`,
        name: "t",
        args: {},
      }));
      const results = calls.map(({ id }, call): Message => {
        return { role: "tool", callId: id, name: "t", content: [textBlock("x".repeat(lengths[call]))], isError: false };
      });
      return [
        { role: "assistant", content: [{ type: "reasoning", text: "Hmm.", signature: "s" }, ...calls] },
        ...results,
      ];
    });
    const prompt: Message = { role: "user", content: [textBlock(`Turn ${turn}`), ...(image ? [IMAGE] : [])] };
    return { messages: [prompt, ...work], failed: failed && turn < turns.length - 1 };
  }),
);
const trims = fc.oneof(
  fc.record({
    omit: fc.constantFrom("reasoning", "earlier_images", "images", "failed_turns", "tool_structure", "previous_turn"),
  }),
  fc.record({ omit: fc.constant("oldest_turns"), count: fc.nat(8) }),
  fc.record({ omit: fc.constant("long_results"), keep: fc.nat(1000) }),
) as fc.Arbitrary<Trim>;

test("no trims part a call from its result, drop the running turn's prompt or change their input", () => {
  const property = fc.property(contexts, fc.array(trims), (context, chosen) => {
    const before = JSON.stringify(context);
    const trimmed = chosen.reduce(applyTrim, context);
    expect(unpaired(trimmed.flatMap(({ messages }) => messages))).toEqual([]);
    expect(textOf(trimmed.at(-1).messages[0].content)).toContain(`Turn ${context.length - 1}`);
    expect(JSON.stringify(context)).toBe(before);
  });
  fc.assert(property, RUNS);
});

test("remedies run out, whatever the provider says, and then only the running turn is left", () => {
  const faults = fc.array(fc.constantFrom("refused" as const, "overflow" as const), { minLength: 1 });
  const property = fc.property(contexts, faults, (given, said) => {
    const tried: Trim[] = [];
    let context = given;
    for (;;) {
      const remedy = nextRemedy(context, said[tried.length % said.length], tried);
      if (!remedy) break;
      expect(tried.push(remedy)).toBeLessThan(20);
      context = applyTrim(context, remedy);
    }
    expect(context).toHaveLength(1);
  });
  fc.assert(property, RUNS);
});

test("a window slides only when it must, and then fits or holds just the running turn", () => {
  const property = fc.property(contexts, fc.nat(30_000), (context, maxTokens) => {
    const trim = slideWindow(context, maxTokens);
    const kept = trim ? applyTrim(context, trim) : context;
    if (tokensIn(context) <= maxTokens) expect(trim).toBeUndefined();
    if (kept.length > 1) expect(tokensIn(kept)).toBeLessThanOrEqual(maxTokens);
    expect(kept).toEqual(context.slice(-kept.length));
  });
  fc.assert(property, RUNS);
});

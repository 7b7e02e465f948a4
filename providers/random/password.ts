import { randomInt } from "node:crypto";
import { defineResource, type Intent, sensitive, triggers, z } from "davit/provider";
import { stretches } from "./stretches.ts";

const LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
const DIGITS = "0123456789";

const props = z.strictObject({
  length: z.int().min(8).max(1024).default(30).describe("The default suits every engine of RDS."),
  symbols: z.string().regex(/^[!-/:-@[-`{-~]*$/, 'Takes ASCII punctuation, such as "-_"').default("").describe(
    "Punctuation that it may also contain. At least one of them is used.",
  ),
  triggers: triggers().default([]).describe("It is generated again when one of these values or resources changes."),
});

type Props = z.output<typeof props>;

// Generating has no outside effect, and the value is used only once it is in state, so a kill loses nothing.
export const password = defineResource({
  type: "random.password",
  description: "A secret that starts with a letter, and has both cases and a digit. Any change generates a new one.",
  props,
  outputs: z.object({ value: sensitive(z.string()) }),
  lag: 0,
  create: (_, intent) => ({ id: intent.token, ...draw(intent) }),
  recognize: (text, { length, symbols }) =>
    stretches(text, length).filter((value) => isValid(value, symbols)).map((value) => ({ outputs: { value } })),
  sets: ["length", "symbols", "triggers"],
  handlers: { draw: { keys: ["length", "symbols", "triggers"], affects: ["value"], run: (_, update) => draw(update) } },
});

function draw({ props: { length, symbols } }: Intent<Props>): { outputs: { value: string } } {
  const alphabet = [...new Set(LETTERS + DIGITS + symbols)];
  // Retrying, unlike patching in the missing characters, keeps every valid password equally likely.
  while (true) {
    const value = Array.from({ length }, () => alphabet[randomInt(alphabet.length)]).join("");
    if (isValid(value, symbols)) return { outputs: { value } };
  }
}

function isValid(value: string, symbols: string): boolean {
  const rules = [/^[A-Za-z]/, /[A-Z]/, /[a-z]/, /\d/, ...symbols ? [/[^A-Za-z\d]/] : []];
  return rules.every((rule) => rule.test(value)) &&
    [...value].every((each) => (LETTERS + DIGITS + symbols).includes(each));
}

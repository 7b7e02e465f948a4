import { randomBytes } from "node:crypto";
import { defineResource, triggers, z } from "davit/provider";
import { stretches } from "./stretches.ts";

type Drawn = { id: string; outputs: { value: string } };

export const id = defineResource({
  type: "random.id",
  description: "Hexadecimal digits that make a name unique. They are not secret. Any change generates new ones.",
  props: z.strictObject({
    length: z.int().min(4).max(128).default(8).describe("How many digits."),
    triggers: triggers().default([]).describe("It is generated again when one of these values or resources changes."),
  }),
  outputs: z.object({ value: z.string().describe("The same as `id`.") }),
  lag: 0,
  create: (_, { props }) => draw(props.length),
  recognize: (text, { length }) => stretches(text, length).filter((value) => /^[\da-f]+$/.test(value)).map(outcomeOf),
  sets: ["length", "triggers"],
  handlers: {
    draw: { keys: ["length", "triggers"], affects: ["id", "value"], run: (_, { props }) => draw(props.length) },
  },
});

function draw(length: number): Drawn {
  return outcomeOf(randomBytes(length).toString("hex").slice(0, length));
}

function outcomeOf(value: string): Drawn {
  return { id: value, outputs: { value } };
}

/** The plugins that a deployment lists. The compiled binary cannot type-check them, so they are checked here. */
import { z } from "zod";
import { readModule } from "../model/deployment.ts";
import { explain } from "../model/parse.ts";
import { failOn } from "../util/errors.ts";
import { USED_FLAGS } from "./flags.ts";
import type { Plugin } from "./plugin.ts";

const words = z.array(z.string());
const flagName = z.string().regex(/^[a-z][a-z\d-]*$/, 'Takes a name without the leading dashes, such as "dry-run"');

const flag = z.strictObject({
  name: flagName,
  help: z.string(),
  short: z.string().length(1).optional(),
  value: z.string().optional(),
  optional: z.boolean().optional(),
  repeats: z.boolean().optional(),
  choices: words.optional(),
});

const command = z.strictObject({
  name: z.string().regex(/^\w[\w-]*( \w[\w-]*)?$/, "Takes one word or two"),
  summary: z.string(),
  example: z.string(),
  load: z.custom((value) => typeof value === "function", "Takes a function that returns the command's body"),
  details: z.string().optional(),
  operands: words.optional(),
  rest: z.string().optional(),
  choices: words.optional(),
  flags: z.array(flag).optional(),
  uses: z.array(z.enum(Object.keys(USED_FLAGS))).optional(),
  standalone: z.boolean().optional(),
});

const requestFlag = z.strictObject({
  name: flagName,
  help: z.string(),
  request: z.string(),
  targets: words,
  allow: z.array(z.enum(["replace", "delete", "reboot"])).optional(),
});

const importer = z.strictObject({
  name: z.string().regex(/^[a-z]\w*$/i, "Takes the name of a provider"),
  ids: command.pick({ summary: true, details: true, example: true }).optional(),
  load: z.custom((value) => typeof value === "function", "Takes a function that returns the importer"),
});

const schema = z.object({
  plugins: z.array(z.strictObject({
    commands: z.array(command).optional(),
    flags: z.array(requestFlag).optional(),
    importers: z.array(importer).optional(),
  })),
});

export function pluginsOf(module: object): readonly Plugin[] {
  const { plugins = [] } = readModule(module).deployment.options;
  const issues = schema.safeParse({ plugins }).error?.issues ?? [];
  const problems = issues.flatMap((issue) => explain(schema, { plugins }, issue, { secret: new Set() }));
  failOn(problems.map(({ prop, message }) => ({ address: "deployment()", prop, message })));
  return plugins;
}

/** Parses a command line against the table of commands. No message quotes a value that could be a secret. */
import { parseArgs } from "node:util";
import { DavitError } from "../util/errors.ts";
import { didYouMean } from "../util/suggest.ts";
import type { CoreCommand } from "./command.ts";
import { MODULE_NAME } from "./deployment_file.ts";
import { flagsOf, HELP, VERSION, YES } from "./flags.ts";
import { usageOf } from "./help.ts";
import type { Flag, Flags } from "./plugin.ts";

export interface Invocation {
  readonly command: CoreCommand;
  readonly operands: readonly string[];
  readonly rest: readonly string[];
  readonly flags: Flags;
}

export type Request =
  /** `group` is the first word of several commands, or empty for all. */
  | { readonly kind: "overview"; readonly group: string }
  | { readonly kind: "help"; readonly command: CoreCommand }
  | { readonly kind: "run" } & Invocation;

/** A command or flag that is not in the table. One of the deployment's plugins may still define it. */
export class UnknownName extends DavitError {
  /** This error, followed by the problems of another. */
  and({ problems, cause }: DavitError): DavitError {
    return new DavitError([...this.problems, ...problems], { cause });
  }
}

type Token = NonNullable<ReturnType<typeof parseArgs>["tokens"]>[number];
type Option = Extract<Token, { kind: "option" }>;
type Word = Extract<Token, { kind: "positional" }>;

function tokenize(args: readonly string[], flags: readonly Flag[]): Token[] {
  const options = Object.fromEntries(flags.map(({ name, short, value, optional }) => [
    name,
    { type: value && !optional ? "string" as const : "boolean" as const, ...short && { short } },
  ]));
  return parseArgs({ args: [...args], options, strict: false, allowPositionals: true, tokens: true }).tokens;
}

/** Flags may come before the command, so the search for it uses the flags of every command. */
function scan(args: readonly string[], commands: readonly CoreCommand[]): { options: Option[]; words: Word[] } {
  const end = args.includes("--") ? args.indexOf("--") : args.length;
  const tokens = tokenize(args.slice(0, end), [...commands.flatMap(flagsOf), HELP, VERSION]);
  return {
    options: tokens.filter((token) => token.kind === "option"),
    words: tokens.filter((token) => token.kind === "positional"),
  };
}

export function asksForVersion(args: readonly string[], commands: readonly CoreCommand[]): boolean {
  const { options, words: [first, second] } = scan(args, commands);
  return options.some(({ name }) => name === VERSION.name) ||
    (first?.value === "help" ? second : first)?.value === "version";
}

/** Finds the deployment file in a command line that cannot be parsed yet. */
export function fileNamedIn(args: readonly string[], commands: readonly CoreCommand[]): string | undefined {
  const { options, words } = scan(args, commands);
  const takesFile = commands.some(({ name, operands }) => name === words[0]?.value && operands?.[0] === "[FILE]");
  const operand = takesFile ? words.find(({ value }) => MODULE_NAME.test(value)) : undefined;
  return (options.find(({ name }) => name === "file") ?? operand)?.value;
}

export function parseCommandLine(args: readonly string[], commands: readonly CoreCommand[]): Request {
  const { options, words: all } = scan(args, commands);
  const words = all[0]?.value === "help" ? all.slice(1) : all;
  const wantsHelp = words !== all || options.some(({ name }) => name === HELP.name);
  if (words.length === 0) {
    const [stray] = options;
    if (!stray || wantsHelp) return { kind: "overview", group: "" };
    const hint = didYouMean(stray.rawName, ["--help", "--version"]) || " `davit --help` lists them.";
    throw new DavitError(`Name a command.${hint}`);
  }

  const command = commands.find(({ name }) => name.split(" ").every((word, i) => words[i]?.value === word));
  if (!command) {
    const [first, second] = words.map(({ value }) => value);
    const isGroup = commands.some(({ name }) => name.startsWith(`${first} `));
    if (isGroup && wantsHelp) return { kind: "overview", group: first };
    throw unknownCommand(first, isGroup ? second : undefined, commands);
  }
  if (wantsHelp) return { kind: "help", command };
  const naming = words.slice(0, command.name.split(" ").length).map(({ index }) => index);
  return { kind: "run", ...parseFor(command, args.filter((_, index) => !naming.includes(index))) };
}

function unknownCommand(first: string, second: string | undefined, commands: readonly CoreCommand[]): DavitError {
  const names = commands.map(({ name }) => name);
  const members = names.filter((name) => name.startsWith(`${first} `)).map((name) => name.split(" ")[1]);
  if (members.length > 0) {
    const hint = second === undefined ? "" : didYouMean(second, members);
    return new UnknownName(`\`davit ${first}\` takes one of: ${members.join(", ")}.${hint}`);
  }
  const whole = names.find((name) => name.endsWith(` ${first}`));
  const hint = whole ? ` Did you mean "${whole}"?` : didYouMean(first, names.map((name) => name.split(" ")[0]));
  return new UnknownName(`There is no command "${first}".${hint || " `davit --help` lists them."}`);
}

function parseFor(command: CoreCommand, args: readonly string[]): Invocation {
  const known = flagsOf(command);
  const given = new Map<string, string[]>();
  const operands: string[] = [];
  const rest: string[] = [];
  let into = operands;
  let bare: Flag | undefined;
  for (const token of tokenize(args, known)) {
    const previous = bare;
    bare = undefined;
    if (token.kind === "option-terminator") into = command.rest ? rest : operands;
    else if (token.kind === "positional") {
      if (previous && !MODULE_NAME.test(token.value)) {
        throw new DavitError(
          `--${previous.name} takes its value after "=". Write --${previous.name}='${token.value}'.`,
        );
      }
      into.push(token.value);
    } else {
      // Every command accepts --yes, since scripts pass it to be safe.
      const flag = known.find(({ name }) => name === token.name) ?? (token.name === YES.name ? YES : undefined);
      if (!flag) throw unknownFlag(command, token, args[token.index]);
      const values = [...given.get(flag.name) ?? [], valueOf(flag, token)];
      if (!flag.repeats && new Set(values).size > 1) throw new DavitError(`--${flag.name} is given twice. Keep one.`);
      given.set(flag.name, values);
      if (flag.optional && token.value === undefined) bare = flag;
    }
  }
  checkOperands(command, operands, rest);
  const flags: Flags = {
    has: (name) => given.has(name),
    value: (name) => given.get(name)?.at(-1),
    values: (name) => given.get(name) ?? [],
  };
  return { command, operands, rest, flags };
}

function unknownFlag(command: CoreCommand, { rawName }: Option, word: string): DavitError {
  // "-stage" is read as five short flags, but was meant as one long one.
  const typed = rawName.startsWith("--") ? rawName : word.split("=")[0];
  const hint = didYouMean(typed, flagsOf(command).map(({ name }) => `--${name}`)) ||
    (command.rest ? " Put -- before the words that it is to pass on." : ` See \`davit ${command.name} --help\`.`);
  return new UnknownName(`\`davit ${command.name}\` has no flag ${typed}.${hint}`);
}

function valueOf(flag: Flag, { value, inlineValue }: Option): string {
  const name = `--${flag.name}`;
  if (value === undefined && (flag.optional || !flag.value)) return "";
  if (!flag.value) throw new DavitError(`${name} takes no value.`);
  if (value === undefined || (!inlineValue && /^-./.test(value))) {
    throw new DavitError(`${name} needs a value. Write ${name} ${flag.value}.`);
  }
  // An empty value is probably an unset shell variable, and must not mean "the default" or "everything".
  if (value.trim() === "") throw new DavitError(`The value of ${name} is empty. Give one, or leave the flag out.`);
  if (flag.choices) checkChoice(name, value, flag.choices);
  return value;
}

function checkChoice(what: string, value: string, choices: readonly string[]): void {
  if (choices.includes(value)) return;
  throw new DavitError(`${what} takes one of: ${choices.join(", ")}.${didYouMean(value, choices)}`);
}

function checkOperands(command: CoreCommand, operands: readonly string[], rest: readonly string[]): void {
  const fail = (what: string): never => {
    throw new DavitError(`${what} Usage: ${usageOf(command)}`);
  };
  const expected = command.operands ?? [];
  const missing = expected.filter((name) => !name.startsWith("["))[operands.length];
  if (missing) fail(`${missing.replace("…", "")} is missing.`);
  if (operands.length > expected.length && !expected.some((name) => name.includes("…"))) fail("Too many arguments.");
  if (operands.includes("")) fail("An argument is empty.");
  if (command.rest && !command.rest.startsWith("[") && rest.length === 0) fail(`${command.rest} is missing.`);
  for (const operand of operands) {
    if (command.choices) checkChoice(`\`davit ${command.name}\``, operand, command.choices);
  }
}

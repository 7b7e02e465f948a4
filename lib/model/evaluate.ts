/** Turns a tree that holds references into values. */
import { DavitError, isDavitError, messageOf } from "../util/errors.ts";
import { declarationOf, keyOf } from "./declaration.ts";
import { checkDepth } from "./limits.ts";
import { linesOf } from "./redactor.ts";
import { type Expression, expressionOf } from "./ref.ts";
import { canonical, hasUnknown, Imagined, isBranch, isUnknown, mapLeaves, someLeaf, Unknown } from "./values.ts";

/** The pseudo-output that changes whenever its object was changed. It is what `triggers` compares. */
export const REVISION = "@revision";

const IS_REVISION = Symbol.for("davit.revision");

/** Wraps `TOKEN#REVISION` until `triggers()` parses it, so that it cannot be confused with a user's string. */
export class Revision {
  readonly [IS_REVISION] = true;

  constructor(readonly text: string) {}

  toString(): string {
    return this.text;
  }
}

/** Whether a value is a revision, or will be. */
export function isRevision(value: unknown): value is Revision | Unknown {
  return isUnknown(value) ? value.source.endsWith(`.${REVISION}`) : IS_REVISION in Object(value);
}

/** Matches the part of a derived unknown's source that differs from one process to the next. */
export const SERIALS: RegExp = /№\d+(?=›|$)/g;

export interface Evaluated {
  readonly value: unknown;
  readonly secret: boolean;
}

/** Gives the value of a resource's output: always unknown at load, and later from the plan or from state. */
export type Outputs = (address: string, key: string) => Evaluated;

export function unknownOutput(address: string, key: string): Unknown {
  return new Unknown(`${address}.${key}`);
}

/** The address of the resource whose unknown id this is. */
export function addressBehind(id: unknown): string | undefined {
  return isUnknown(id) && id.source.endsWith(".id") ? id.source.slice(0, -".id".length) : undefined;
}

/** @param masks Collects the secret strings that are met, for the redactor. */
export function evaluate(tree: unknown, outputs: Outputs, masks: Set<string>): Evaluated {
  if (!isBranch(tree)) return evaluateLeaf(tree, outputs, masks);
  checkDepth(tree);
  let secret = false;
  const value = mapLeaves(tree, (leaf) => {
    const result = evaluateLeaf(leaf, outputs, masks);
    secret ||= result.secret;
    return result.value;
  });
  return { value, secret };
}

function evaluateLeaf(leaf: unknown, outputs: Outputs, masks: Set<string>): Evaluated {
  const expression = expressionOf(leaf);
  switch (expression?.kind) {
    case undefined:
      return { value: leaf, secret: false };
    case "output": {
      const output = outputs(keyOf(expression.of), expression.key);
      // A look-up has no record to keep its masks, so the resource that uses it keeps them.
      if (output.secret && expression.of.lookupKey) {
        for (const mask of masksOf(output.value)) masks.add(mask);
      }
      if (typeof output.value !== "string") return output;
      if (output.secret) masks.add(output.value);
      return expression.key === REVISION ? { ...output, value: new Revision(output.value) } : output;
    }
    case "lazy":
      return evaluate(expression.get(), outputs, masks);
    case "secret": {
      const { value } = evaluate(expression.input, outputs, masks);
      for (const mask of masksOf(value)) masks.add(mask);
      return { value, secret: true };
    }
    case "derived": {
      const { value, secret } = evaluate(expression.input, outputs, masks);
      if (hasUnknown(value)) return { value: unknownResult(expression, value), secret };
      const result = derive(expression.fn, value, secret);
      if (secret) {
        for (const line of secretLines(expression, value, result, masks)) masks.add(line);
      }
      return { value: result, secret };
    }
  }
}

/** The lines of a derived value that may hold its secret: not those that appear in the template or the function. */
function secretLines(
  { fn, joins }: Expression & { kind: "derived" },
  input: unknown,
  result: unknown,
  masks: ReadonlySet<string>,
): string[] {
  const linesIn = (tree: unknown): Set<string> => new Set([...textsOf(tree)].flatMap(linesOf));
  const code = String(fn);
  return [...linesIn(result).difference(linesIn(input))]
    .filter((line) => joins ? masks.values().some((mask) => line.includes(mask)) : !code.includes(line));
}

function unknownResult({ fn, serial }: Expression & { kind: "derived" }, input: unknown): Unknown {
  const call = `(${fn})(${canonical(input)})`;
  const roots = new Set<string>();
  mapLeaves(input, (leaf) => isUnknown(leaf) && leaf.roots.forEach((root) => roots.add(root)));
  // The serial tells apart functions with the same source but different closures. Imagined values go without one, since
  // they must compare equal across two runs of the code.
  const isAhead = someLeaf(input, (leaf) => isUnknown(leaf) && !(leaf instanceof Imagined));
  return isAhead ? new Unknown(`${call}№${serial}`, undefined, roots) : new Imagined(call, undefined, roots);
}

export function textsOf(tree: unknown): Set<string> {
  const texts = new Set<string>();
  mapLeaves(tree, (leaf) => typeof leaf === "string" && texts.add(leaf));
  return texts;
}

/** The texts to mask for a value that is secret as a whole. */
export function masksOf(tree: unknown): string[] {
  const masks: string[] = [];
  mapLeaves(tree, (leaf) => (typeof leaf === "string" || typeof leaf === "number") && masks.push(String(leaf)));
  return masks;
}

function derive(fn: (value: never) => unknown, input: unknown, secret: boolean): unknown {
  let result: unknown;
  try {
    result = fn(input as never);
  } catch (cause) {
    if (isDavitError(cause)) throw cause;
    // A parser's message quotes pieces of its input, which no mask would match.
    if (secret) throw new DavitError("A function given to .map() threw on a secret, so its message is withheld.");
    throw new DavitError(`A function given to .map() threw: ${messageOf(cause)}`, { cause });
  }
  checkDepth(result);
  if (result instanceof Promise || someLeaf(result, (part) => Boolean(expressionOf(part) ?? declarationOf(part)))) {
    throw new DavitError("A function given to .map() must return plain data. Combine references with all([a, b]).");
  }
  return result;
}

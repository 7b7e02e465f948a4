/** Shows the plain parts of a secret prop: the words of a `text` template around its secrets. */
import { evaluate, isRevision, type Outputs } from "./evaluate.ts";
import { MASK } from "./redactor.ts";
import { expressionOf } from "./ref.ts";
import { hasUnknown, mapLeaves } from "./values.ts";

/** The tree with each secret in it masked. Undefined unless a template in it has plain words beside a secret. */
export function maskedForm(tree: unknown, outputs: Outputs): unknown {
  let hasTemplate = false;
  const mask = (leaf: unknown): unknown => {
    const { value, secret } = evaluate(leaf, outputs, new Set());
    if (!secret) return hasUnknown(value) ? UNKNOWN_TEXT : isRevision(value) ? String(value) : value;
    const expression = expressionOf(leaf);
    if (expression?.kind === "lazy") return mapLeaves(expression.get(), mask);
    if (expression?.kind !== "derived" || !expression.joins) return MASK;
    hasTemplate = true;
    return expression.fn(mapLeaves(expression.input, mask) as never);
  };
  const masked = mapLeaves(tree, mask);
  return hasTemplate ? masked : undefined;
}

const UNKNOWN_TEXT = "(known after apply)";

import type { DeclarePart } from "./definition.ts";
import type { Resource } from "./inputs.ts";

const BRAND = Symbol.for("davit.inlinePart");

/**
 * A prop value that describes a part, for the type's `expand` to declare. It is never stored, and the references in it
 * belong to that part.
 */
export class InlinePart {
  readonly [BRAND] = true;

  constructor(readonly declare: (part: DeclarePart, key: string) => Resource) {}
}

export function isInlinePart(value: unknown): value is InlinePart {
  return typeof value === "object" && value !== null && BRAND in value;
}

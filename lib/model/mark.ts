/** The ownership mark: tags or labels on an object that say which deployment made it. */
import { sha256Of } from "../util/digest.ts";

/** A type stores each field as it is, or, where its service cannot, `owner` and `address` through `asLabel`. */
export interface Mark {
  /** The deployment's name and stage. */
  readonly owner: string;
  /** The id of the state that holds the object. */
  readonly state: string;
  readonly address: string;
  /** The token of the create that made the object. */
  readonly token: string;
}

/** An object that a type's `list` found. Marks that 0.1.0 wrote have no `state` and no `address`. */
export interface Marked {
  readonly id: string;
  readonly mark: Partial<Mark>;
}

/** What a type's `list` is told. */
export interface Search {
  /** The ids that are in state. Their marks need not be fetched. */
  readonly held: ReadonlySet<string>;
  /** If false, only what `ctx.shared` has already loaded is available, and any call ends the search. */
  readonly thorough: boolean;
}

/** Any text as at most 63 of a-z, 0-9, `_` and `-`. A digest tells apart the texts that come out alike. */
export function asLabel(text: string): string {
  const digest = sha256Of(text).slice(0, 8);
  return `${text.toLowerCase().replace(/[^a-z0-9-]+/g, "_").slice(0, 54)}_${digest}`;
}

/** Whether a field of a mark equals this text, as it is or as a label. */
export function spells(field: string | undefined, text: string): boolean {
  return field !== undefined && (field === text || field === asLabel(text));
}

/** A version 8 UUID. Creates use version 4, so the mark shows that an object was adopted even if state is lost. */
export function adoptionToken(): string {
  return crypto.randomUUID().replace(/(?<=^.{14})4/, "8");
}

export function isAdoptionToken(token: string | undefined): boolean {
  return token?.[14] === "8";
}

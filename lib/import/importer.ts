/** What a provider tells `davit import`. All else follows from each type's schema and its `read`. */
import type { Context } from "../model/context.ts";
import type { Location } from "../model/provider.ts";
import type { Awaitable, Path, Props } from "../model/values.ts";

export interface Importer<Client = unknown> {
  readonly provider: { readonly definition: { readonly name: string }; readonly config: unknown };
  /** What generated code imports, under the provider's name. */
  readonly module: string;
  /** The types that can be imported, in the order in which a module lists them. */
  readonly types: readonly ImportRules<Client>[];
  /** The argument of `config()` that leads to a location, or to the parts of it that are known. */
  settingsFor(place: Location): Props;
  /** The argument of `config()` in generated code, if it needs more than `settingsFor` gives. */
  pin?(location: Location): Props;
  /** What an id says about its object's location. */
  placeOfId?(id: string): Partial<Location>;
  /** The same for an object in Terraform's state. */
  placeOfTerraform?(object: TerraformObject): Partial<Location>;
  /** The output by which documents, such as policies, name an object or a path in it. */
  readonly citedBy?: string;
  /** The name that people know an object by, such as a tag. */
  nameOf(object: Found): string | undefined;
}

export interface ImportRules<Client = unknown> {
  /** What `defineResource` returned. */
  readonly type: unknown;
  /** Matches what users may give on the command line. The id is the group `id`, or else the whole. */
  readonly id?: RegExp;
  /** Terraform's types for such an object, each with the attribute that holds the id, or a way to work it out. */
  readonly terraform?: Readonly<Record<string, string | ((object: TerraformObject) => Mention | Mention[])>>;
  /** Terraform's types that are only props here, each with the attribute that holds the owning object's id. */
  readonly folds?: Readonly<Record<string, string | ((object: TerraformObject) => Mention)>>;
  /** Runs before `read`. Returns what `read` needs or cannot find out, or the reason to skip the object. */
  inspect?(ctx: Context<Client>, candidate: Candidate): Awaitable<Partial<Candidate> | string | undefined>;
  /** What is inside an object. */
  contents?(ctx: Context<Client>, object: Found): Awaitable<readonly (Candidate | Skipped)[]>;
  /** Props that override the live ones, as a person would write them. `undefined` leaves one out. */
  tidy?(object: Found, imported: (type: string) => readonly Found[]): Props;
  /** For an object without a name: what tells it from others in its parent. Default: its identifying props. */
  label?(object: Found): unknown;
  /** If it has no name, it is named after the object that uses it. */
  readonly isNamedAfterUser?: boolean;
  /** Props to write even at their defaults, because leaving them out means something else. */
  readonly keep?: readonly string[];
  /** Props of free text, such as scripts. They may hold anything, so they are written as secrets. */
  readonly freeText?: readonly string[];
  /** Props that refuse secrets. An object that seems to hold a credential in one is left out. */
  readonly neverSecret?: readonly string[];
  /** A link prop whose target's own props cover this object. It is then skipped, unless it has a mark. */
  readonly partOf?: string;
}

/** An object that is to be imported. */
export interface Candidate {
  readonly type: string;
  readonly id: string;
  /** Default: where the provider's settings lead, or where the object that holds it is. */
  readonly place?: Location;
  /** Props by which `read` finds it, or that `read` cannot tell. */
  readonly props?: Props;
  /** It cannot be deleted. */
  readonly retain?: boolean;
  /** Its name in messages. Default: its id. */
  readonly source?: string;
  readonly name?: string;
  readonly scope?: string;
  /** The parts of its props that are secret, besides those that its schema marks. */
  readonly secrets?: readonly Path[];
}

/** An object that an entry in Terraform's state stands for. One with a `type` comes along with the entry's own. */
export interface Mention extends Partial<Pick<Candidate, "type" | "id" | "props">> {
  /** The entry is a mere part of this object, as in `folds`. */
  readonly isWhole?: boolean;
}

export interface TerraformObject {
  /** An attribute that holds text or a number. Undefined if it is empty. */
  text(name: string): string | undefined;
  blocks(name: string): TerraformObject[];
}

/** A candidate as it has been read. */
export interface Found extends Candidate {
  readonly source: string;
  readonly props: Props;
  readonly outputs: Props;
  readonly location: Location;
  readonly isMarked: boolean;
}

export interface Skipped {
  readonly source: string;
  readonly reason: string;
}

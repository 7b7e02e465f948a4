/** A plan as users and programs see it: plain data with no secret in it. */
import type { Location } from "../model/provider.ts";
import type { Json } from "../model/values.ts";
import type { Selection } from "./selection.ts";

/** The version of every JSON document and event. Fields may be added without raising it. */
export const JSON_VERSION = 1;

export type Action = "create" | "update" | "replace" | "delete" | "move" | "adopt" | "forget";

/** What `--allow-replace`, `--allow-delete` and `--allow-reboot` grant. */
export type Permission = "replace" | "delete" | "reboot";

export interface Plan {
  readonly version: number;
  readonly name: string;
  readonly stage: string;
  /** The path or URL of the state. */
  readonly state: string;
  /** The version of the state that the plan was made from. */
  readonly serial: number;
  readonly selection: Selection;
  readonly locations: readonly { readonly provider: string; readonly location: Location }[];
  readonly changes: readonly Change[];
  readonly outputs: readonly ValueChange[];
  /** Each comes after those that it waits for. */
  readonly steps: readonly PlannedStep[];
  readonly warnings: readonly string[];
}

export interface Change {
  readonly address: string;
  readonly type: string;
  readonly action: Action;
  /** The id of the existing object. */
  readonly id?: string;
  /** Its earlier address, if it moves. */
  readonly from?: string;
  /** The reason for the action, if the props do not show it. */
  readonly reason?: string;
  /** For a replacement. */
  readonly order?: "create-first" | "delete-first";
  readonly needs: readonly Permission[];
  /** What is lost for good with the object, such as "the volume's data". */
  readonly loses?: string;
  readonly props: readonly ValueChange[];
  /** What a check that failed has printed. */
  readonly output?: string;
  /** Text that the object holds and no prop does, such as a file's. */
  readonly contents?: readonly ValueChange[];
  readonly hints?: Hints;
}

/** For showing a change's values. A place is a path without the positions in lists, such as `rules.port`. */
export interface Hints {
  /** The address behind each id, and behind the source of each unknown id. */
  readonly names: Readonly<Record<string, string>>;
  /** The places of numbers that are milliseconds. */
  readonly durations: readonly string[];
  /** The default at each place that the code leaves out. */
  readonly defaults: Readonly<Record<string, Json>>;
}

/**
 * Where a value is not known until apply, `{ "$unknown": "ADDRESS.id" }` stands for it and names its source. A key
 * of the user's that looks like this gets one more `$`.
 */
export interface ValueChange {
  /** Such as `tags.Team`, or the name of an output. */
  readonly path: string;
  /** Absent if there was none, or if it is secret. */
  readonly before?: Json;
  readonly after?: Json;
  readonly secret?: true;
  /** For a secret that was built with `text`: its plain parts, with "(secret)" for the rest. */
  readonly masked?: { readonly before?: Json; readonly after?: Json };
  /** The value has "(secret)" in it as plain text, which is no mask. */
  readonly literal?: true;
  /** It was changed outside Davit. */
  readonly drifted?: true;
  /** The look-ups that the value comes from, such as `outputsOf("platform").vpcId`. */
  readonly source?: string;
  readonly forcesReplacement?: true;
}

export interface PlannedStep {
  readonly id: number;
  readonly address: string;
  /** Such as "create" or "update tags". Absent for a step that only updates state. */
  readonly does?: string;
  readonly after: readonly number[];
}

/** What an apply tells its caller while it runs, and when it ends. No secret is in any of it. */
import { DavitError, type ErrorKind, type Problem } from "../util/errors.ts";

/** A step of the plan. */
export interface StepInfo {
  /** Its `id` in the plan. Absent for a step that only updates state, which is reported only if it fails. */
  readonly step?: number;
  readonly address: string;
  /** Such as "create" or "update tags". */
  readonly does: string;
}

export type EventData =
  | { readonly type: "started"; readonly total: number }
  | StepInfo & { readonly type: "step-started" }
  /** `what` completes "waiting for …". */
  | StepInfo & { readonly type: "step-waiting"; readonly what: string }
  | StepInfo & { readonly type: "step-log"; readonly line: string }
  /** `unchanged`: its unknown inputs turned out to equal the current values. */
  | StepInfo & { readonly type: "step-done"; readonly ms: number; readonly id?: string; readonly unchanged?: true }
  | StepInfo & { readonly type: "step-failed"; readonly ms: number; readonly error: string }
  | StepInfo & { readonly type: "step-skipped"; readonly reason: string }
  | { readonly type: "finished"; readonly summary: Summary };

export type ApplyEvent = EventData & { readonly version: number; /** An ISO time. */ readonly time: string };

export interface Summary {
  readonly result: "done" | "failed" | "interrupted";
  readonly ms: number;
  readonly done: readonly StepInfo[];
  readonly failed: readonly (StepInfo & { readonly error: string })[];
  readonly skipped: readonly (StepInfo & { readonly reason: string })[];
  /** The `summarize` of each object that the run was to change, for types that have one. */
  readonly states: readonly { readonly address: string; readonly state: string }[];
}

/** An apply that started and did not get everything done. State holds all that it did. */
export class ApplyError extends DavitError {
  override name = "ApplyError";

  constructor(readonly summary: Summary, problems: readonly Problem[], options: ErrorOptions & { kind: ErrorKind }) {
    super(problems, options);
  }
}

import { DEEPEST, type Limits } from "../../model/limits.ts";
import { DavitError } from "../../util/errors.ts";

export const LIMITS: Limits = { megabytes: 10, values: 100_000, depth: DEEPEST };

/** A bare word or number in a file, such as `1.10`. Only the variable's schema can tell whether it is text. */
export class Written {
  constructor(readonly text: string, readonly value: unknown) {}
}

/** A value may be a secret, so no message quotes the file. */
export function unreadable(path: string, line: number | undefined, message: string): DavitError {
  return new DavitError([{ message, site: line ? `${path}:${line}` : path }]);
}

/** @param excess What `excess` says of the file. */
export function refuseExcess(path: string, excess: string | undefined): void {
  if (excess) throw unreadable(path, undefined, `It ${excess}. Keep bulk data in a file, and pass its path.`);
}

export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split("\n").length;
}

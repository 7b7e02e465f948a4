/** The places in a stack trace. */
import { fileURLToPath } from "node:url";

export interface Frame {
  readonly path: string;
  readonly line: number;
}

/** Innermost first. */
export function framesOf(stack: string = ""): Frame[] {
  const frames = stack.matchAll(/\bat .*?(file:\/\/\/.+?):(\d+):\d+\)?$/gm);
  return Array.from(frames, ([, url, line]) => ({ path: pathOf(url), line: Number(line) }));
}

/** Deno unescapes the URLs in a stack, but not in import errors. So try the URL as a literal path first. */
export function pathOf(url: string): string {
  const literal = url.replace(/^file:\/\/(\/(?=[a-z]:))?/i, "").replace(/\?[^/]*$/, "");
  try {
    return exists(literal) ? literal : fileURLToPath(url);
  } catch {
    return literal;
  }
}

/** Avoids `node:fs`, which is slow to load. */
function exists(path: string): boolean {
  try {
    return Boolean(Deno.statSync(path));
  } catch {
    return false;
  }
}

/** The innermost frame, as `file:line`. */
export function siteOf(stack: string | undefined): string | undefined {
  const [frame] = framesOf(stack);
  return frame && `${frame.path}:${frame.line}`;
}

/** Captures only two frames, since every declaration keeps its stack. The first may be a built-in such as `map`. */
export function callerOf(callee: (...args: never[]) => unknown): { readonly stack?: string } {
  const origin = {};
  const limit = Error.stackTraceLimit;
  Error.stackTraceLimit = 2;
  Error.captureStackTrace(origin, callee);
  Error.stackTraceLimit = limit;
  return origin;
}

/** What went wrong, as far as a caller has to tell cases apart. The command turns it into an exit code. */
export type ErrorKind = "failed" | "refused" | "locked" | "interrupted";

/** One thing to fix, and where it is, as far as that is known. */
export interface Problem {
  readonly message: string;
  readonly address?: string;
  readonly prop?: string;
  /** `file:line` of the declaration. */
  readonly site?: string;
}

const BRAND = Symbol.for("davit.error");

/** An expected failure: its message names the cause and the fix, and needs no stack trace. */
export class DavitError extends Error {
  override name = "DavitError";
  readonly kind: ErrorKind;
  readonly problems: readonly Problem[];

  constructor(what: string | readonly Problem[], options: ErrorOptions & { kind?: ErrorKind } = {}) {
    const problems = typeof what === "string" ? [{ message: what }] : what;
    super(abridge(problems).map(formatProblem).join("\n"), options);
    this.kind = options.kind ?? "failed";
    this.problems = problems;
    Object.defineProperty(this, BRAND, { value: true });
  }
}

/** Also recognises the errors of a second copy of Davit in the same process. */
export function isDavitError(error: unknown): error is DavitError {
  return error instanceof Error && BRAND in error;
}

const MOST_SHOWN = 40;

/** Shortens a long list. The last problem is kept, since it may be the advice for all of them. */
export function abridge(problems: readonly Problem[]): readonly Problem[] {
  const left = problems.length - MOST_SHOWN;
  if (left < 2) return problems;
  const gap = { message: `… and ${left.toLocaleString("en")} more.` };
  return [...problems.slice(0, MOST_SHOWN - 1), gap, ...problems.slice(-1)];
}

export function formatProblem({ address, prop, message, site }: Problem): string {
  return [address, prop, message].filter(Boolean).join(": ") + (site ? ` (${site})` : "");
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function interrupted(): DavitError {
  return new DavitError("Interrupted.", { kind: "interrupted" });
}

export function isInterruption(error: unknown): boolean {
  return isDavitError(error) && error.kind === "interrupted";
}

export function failOn(problems: readonly Problem[], kind?: ErrorKind): void {
  if (problems.length > 0) throw new DavitError(problems, { kind });
}

/** Enough to fill any batch of calls. More would only use memory. */
const MOST_AT_ONCE = 2000;

/** Runs an action on every item, and reports all that failed at once. One cause is reported once. */
export async function attemptAll<T, R>(
  items: Iterable<T>,
  action: (item: T) => Promise<R>,
  place: (item: T) => Omit<Problem, "message">,
): Promise<R[]> {
  const failures = new Map<string, { error: unknown; item: T; others: number }>();
  const attempt = (item: T): Promise<R | void> =>
    action(item).catch((error) => {
      const known = failures.get(messageOf(error));
      if (known) known.others++;
      else failures.set(messageOf(error), { error, item, others: 0 });
    });
  const all = [...items];
  const results: (R | void)[] = [];
  while (results.length < all.length) {
    results.push(...await Promise.all(all.slice(results.length, results.length + MOST_AT_ONCE).map(attempt)));
  }
  if (failures.size === 0) return results as R[];
  const errors = Array.from(failures.values(), ({ error }) => error);
  if (errors.some(isInterruption)) throw interrupted();
  const problems = [...failures.values()].flatMap(({ error, item, others }) => {
    const { address, ...rest } = place(item);
    const where = { ...rest, address: others > 0 ? `${address} and ${others} more` : address };
    return (isDavitError(error) ? error.problems : [{ message: messageOf(error) }]).map((p) => ({ ...where, ...p }));
  });
  throw new DavitError(problems, { cause: errors[0] });
}

/** What Google's refusals mean. */
import type { Verdict } from "davit/provider";

/** An error from Google, whether it came as an HTTP status or inside a finished operation. */
export class Refusal extends Error {
  readonly #reasons: readonly string[];

  constructor(message: string, readonly httpStatus: number | undefined, reasons: readonly (string | undefined)[]) {
    super(message);
    this.#reasons = reasons.flatMap((reason) => reason ? plain(reason) : []);
  }

  gives(...reasons: string[]): boolean {
    return reasons.some((reason) => this.#reasons.includes(plain(reason)));
  }
}

/** Replies say `resourceNotReady` where operations say `RESOURCE_NOT_READY`. */
function plain(reason: string): string {
  return reason.replaceAll("_", "").toLowerCase();
}

interface Reply {
  readonly error?: {
    readonly message?: string;
    readonly errors?: readonly { readonly reason?: string }[];
    readonly details?: readonly { readonly reason?: string }[];
  };
}

export async function refusalIn(response: Response): Promise<Refusal> {
  // A proxy may answer with HTML instead of JSON.
  const reply: Reply | undefined = await response.json().catch(() => undefined);
  const { message = `HTTP ${response.status} ${response.statusText}`, errors = [], details = [] } = reply?.error ?? {};
  return new Refusal(message, response.status, [...errors, ...details].map(({ reason }) => reason));
}

/** The refusal behind an error, however it was wrapped. */
export function refusalOf(error: unknown): Refusal | undefined {
  if (error instanceof Refusal) return error;
  return error instanceof Error ? refusalOf(error.cause) : undefined;
}

/**
 * Whether Google says that this very object is missing. It gives the same reason for a missing project, or for anything
 * that a request refers to, and a bare 404 may come from a proxy.
 */
export function isAbsence(error: unknown, path: string): boolean {
  const refusal = refusalOf(error);
  // The message may have the project's number in place of its id.
  const withinProject = path.replace(/^projects\/[^/]+/, "");
  return Boolean(refusal?.gives("notFound", "resourceNotFound") && refusal.message.includes(`${withinProject}'`));
}

const RATE_LIMITS = ["rateLimitExceeded", "userRateLimitExceeded", "concurrentOperationsQuotaExceeded"];

export function classify(error: unknown): Verdict {
  const refusal = refusalOf(error);
  if (!refusal) return "unknown";
  const { httpStatus = 400 } = refusal;
  if (httpStatus === 429 || refusal.gives(...RATE_LIMITS)) return "throttled";
  return httpStatus === 408 || (httpStatus >= 500 && httpStatus !== 501) ? "unknown" : "fatal";
}

const MINUTE = 60_000;
const BUSY = ["resourceNotReady", "operationInProgress", "resourceOperationRateExceeded", ...RATE_LIMITS];
/** A busy network has no reason of its own. */
const BUSY_NETWORK = /(peering|route) operation in progress/;

/** For how many milliseconds to retry a change that failed with this error. */
export function patienceWith(error: unknown): number {
  const refusal = refusalOf(error);
  if (refusal?.gives(...BUSY) || BUSY_NETWORK.test(refusal?.message ?? "")) return 10 * MINUTE;
  if (refusal?.httpStatus === 412 || refusal?.gives("conditionNotMet")) return 2 * MINUTE;
  return refusal?.gives("resourceInUseByAnotherResource") ? MINUTE : 0;
}

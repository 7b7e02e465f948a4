/** What AWS's failures mean. */
import { CallError, DavitError, messageOf, type Verdict } from "davit/provider";

/** An answer from AWS, or the lack of one, in one shape for all services. */
export class AwsError extends Error {
  /** The object that the call was about does not exist. */
  readonly isGone: boolean;

  /** @param status Absent if no answer came. */
  constructor(
    readonly code: string,
    readonly detail: string,
    readonly status: number | undefined,
    cause: unknown,
    gone?: RegExp,
  ) {
    super(status === undefined ? detail : `${code}: ${detail}`, { cause });
    this.isGone = status !== undefined && Boolean(gone?.test(this.message));
  }
}

/** The request was never sent, and a retry would fail in the same way. */
const NOT_SENT = "NotSent";
const UNTRUSTED = /CERT|SELF_SIGNED|UNABLE_TO_VERIFY/;

/** @param gone The failures which say that the call's own object does not exist. */
export function toAwsError(error: unknown, gone?: RegExp): Error {
  if (error instanceof AwsError || error instanceof DavitError) return error;
  const { Code, code, name, $metadata } = error as {
    Code?: string;
    code?: string;
    name: string;
    $metadata?: { httpStatusCode?: number };
  };
  const status = $metadata?.httpStatusCode;
  // The SDK's name for an answer without a body, as every answer to a Head call is.
  if (status && name === "Unknown") return new AwsError(`HTTP ${status}`, "The answer gives no reason.", status, error);
  const detail = messageOf(error) || code || name;
  const advice = status === undefined && adviceOn(code ?? name, detail);
  if (advice) return new AwsError(NOT_SENT, advice, undefined, error);
  return new AwsError(status === undefined ? code ?? name : Code ?? name, detail, status, error, gone);
}

function adviceOn(code: string, reason: string): string | undefined {
  if (UNTRUSTED.test(code)) {
    return `The server's certificate is not trusted (${reason}). Behind a proxy that inspects TLS, set AWS_CA_BUNDLE.`;
  }
  if (!/^(Credentials|Token)ProviderError$/.test(code)) return undefined;
  const detail = reason.startsWith("Could not load credentials from any") ? "" : ` (${reason})`;
  return `No AWS credentials were found${detail}. Set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.`;
}

function causeOf(error: unknown): AwsError | undefined {
  const cause = error instanceof AwsError ? error : (error as Error | undefined)?.cause;
  return cause instanceof AwsError ? cause : undefined;
}

/** Whether a call failed because its own object, or the parent of that, does not exist. */
export function isGone(error: unknown): boolean {
  return causeOf(error)?.isGone ?? false;
}

/** The HTTP status of a failed call, for answers that have no body and so no code. */
export function statusOf(error: unknown): number | undefined {
  return causeOf(error)?.status;
}

/** Whether a call failed with a server error or without an answer, and not with a refusal. */
export function isOutage(error: unknown): boolean {
  return error instanceof CallError && (causeOf(error)?.status ?? 500) >= 500;
}

/** Whether a call failed with such a code. The pattern is tried on "Code: message". */
export function failedWith(error: unknown, pattern: RegExp): boolean {
  const cause = causeOf(error);
  return cause?.status !== undefined && pattern.test(cause.message);
}

/** Errors that go away by themselves, and how long to retry them. */
export interface Patience {
  /** Tried on "Code: message". */
  readonly on: Pick<RegExp, "test">;
  readonly minutes: number;
  /** Completes "waiting for …". */
  readonly why: string;
}

const THROTTLED = /^(RequestLimitExceeded|(Request)?Throttl(ing|ed)|TooManyRequests|SlowDown)(Exception)?$/;
/** The request never reached AWS. */
const UNREACHABLE = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|ERR_PROXY_TUNNEL)$/;

export function classify(
  error: unknown,
  { absent, throttled }: { readonly absent: RegExp; readonly throttled?: RegExp },
  input: object,
  isFresh: (id: string) => boolean,
  patience: readonly Patience[],
): Verdict {
  if (!(error instanceof AwsError) || error.code === NOT_SENT) return "fatal";
  const { code, status, message } = error;
  if (UNREACHABLE.test(code)) return { retry: 5000, why: "AWS to be reachable" };
  if (THROTTLED.test(code) || throttled?.test(message) || status === 429) return "throttled";
  const passing = status !== undefined && patience.find(({ on }) => on.test(message));
  if (passing) return { retry: passing.minutes * 60_000, why: passing.why };
  // A lack of capacity comes as a server error, but certainly had no effect.
  if (status === undefined || status < 300 || (status >= 500 && !code.startsWith("Insufficient"))) return "unknown";
  const id = absent.test(message) ? idsInQuestion(error, input).find(isFresh) : undefined;
  return id ? { retry: 5 * 60_000, why: `${id} to become visible` } : "fatal";
}

const ID = /^([a-z-]+-[0-9a-z]+|arn:.+)$/;

/** The ids that a not-found error may be about: those that it quotes, or else all that were sent. */
function idsInQuestion({ detail }: AwsError, input: object): string[] {
  const leaves = (value: unknown): string[] =>
    typeof value === "string"
      ? [value]
      : typeof value === "object" && value !== null
      ? Object.values(value).flatMap(leaves)
      : [];
  const sent = leaves({ ...input, Tags: undefined, TagSpecifications: undefined, Body: undefined });
  const words = new Set(detail.split(/[\s'"[\](),]+|\.(?:\s|$)/));
  const quoted = sent.filter((value) => ID.test(value) && words.has(value));
  return quoted.length > 0 ? quoted : sent;
}

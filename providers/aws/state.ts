/** The bucket behind `state: "s3://BUCKET/PREFIX"`, on S3 or a store that speaks its API. */
import { unescape } from "node:querystring";
import type * as Sdk from "@aws-sdk/client-s3";
import {
  allPages,
  type Bucket,
  DavitError,
  DeniedError,
  didYouMean,
  messageOf,
  type ProviderContext,
  type Verdict,
  z,
} from "davit/provider";
import type { SdkSpec } from "./core/client.ts";
import { keysInEnvironment } from "./core/credentials.ts";
import { AwsError, classify, failedWith, toAwsError } from "./core/errors.ts";
import { config } from "./core/provider.ts";
import { openSession, type Session, type SessionSettings } from "./core/session.ts";

const S3: SdkSpec<typeof Sdk> = {
  id: "S3",
  load: () => import("@aws-sdk/client-s3"),
  client: "S3Client",
  settings: (endpoint) => ({
    forcePathStyle: endpoint !== undefined,
    // Not every store knows the newer checksums. The signature covers what is sent, and gzip what is read.
    requestChecksumCalculation: "WHEN_REQUIRED",
    responseChecksumValidation: "WHEN_REQUIRED",
  }),
};

const settingsSchema = config.pick({ profile: true, assumeRole: true })
  .extend({
    // Other stores have regions such as "auto" and "fra1".
    region: z.string().min(1).optional(),
    endpoint: z.url({ protocol: /^https?$/, error: "Takes a URL such as https://minio.example.com" }).optional(),
  });

/** What to do about a failure. The patterns are tried on "Code: message". */
const ADVICE: readonly (readonly [RegExp, string])[] = [
  [/^NoSuchBucket/, "Check its name and the endpoint. Davit never makes the bucket itself."],
  [
    /^(InvalidAccessKeyId|SignatureDoesNotMatch|ExpiredToken|InvalidToken)/,
    "Renew the credentials. Those of the state come from DAVIT_STATE_ACCESS_KEY_ID, from ?profile= in its URL, or " +
    "else from where the AWS CLI finds them.",
  ],
  [/^AccessDenied/, "Reading state needs s3:ListBucket and s3:GetObject, and changing it s3:PutObject too."],
  [/^NotImplemented/, "State needs a store that has conditional writes (If-None-Match)."],
];

export async function openBucket(url: URL, ctx: ProviderContext): Promise<Bucket> {
  const keys = keysInEnvironment(ctx.env, "DAVIT_STATE");
  const prefix = unescape(url.pathname).split("/").filter(Boolean).map((part) => `${part}/`).join("");
  // Any region will do at first, because S3 answers with the right one.
  const session = await openSession({ ...settingsOf(url), keys, fallbackRegion: "us-east-1" }, ctx);
  return new S3Bucket(url.hostname, prefix, session, ctx);
}

function settingsOf(url: URL): SessionSettings {
  if (!url.hostname || url.port || url.username || url.password || url.hash) {
    throw new DavitError(
      "Write it as s3://BUCKET/PREFIX. Another store's address goes in ?endpoint=URL, and keys go in " +
        "DAVIT_STATE_ACCESS_KEY_ID and DAVIT_STATE_SECRET_ACCESS_KEY.",
    );
  }
  const { data, error } = settingsSchema.safeParse(Object.fromEntries(url.searchParams));
  if (data) return data;
  const [issue] = error.issues;
  if (issue.code !== "unrecognized_keys") {
    throw new DavitError(`The ${String(issue.path[0])} in its URL is not valid. ${issue.message}.`);
  }
  const [name] = issue.keys;
  const known = Object.keys(settingsSchema.shape);
  throw new DavitError(`Its URL has no setting "${name}".${didYouMean(name, known) || ` It has ${known.join(", ")}.`}`);
}

class S3Bucket implements Bucket {
  #region: string;

  constructor(
    private readonly name: string,
    private readonly prefix: string,
    private readonly session: Session,
    private readonly ctx: ProviderContext,
  ) {
    this.#region = session.region;
  }

  list(prefix: string, limit?: number): Promise<string[]> {
    return allPages(async (ContinuationToken) => {
      const input = { Prefix: this.prefix + prefix, MaxKeys: limit, ContinuationToken };
      const page = await this.#call("ListObjectsV2", input, (output: Sdk.ListObjectsV2CommandOutput) => output);
      // The SDK reads any page that comes with status 200, such as a proxy's own, as an empty listing.
      if (page.Name === undefined) throw new DavitError("The answer is not that of an S3 store. Check the endpoint.");
      const items = page.Contents?.map(({ Key }) => Key!.slice(this.prefix.length));
      // A page may be empty and still not be the last.
      return { items, next: limit && items?.length ? undefined : page.NextContinuationToken };
    });
  }

  get(key: string): Promise<Uint8Array | undefined> {
    const read = ({ Body }: Sdk.GetObjectCommandOutput): Promise<Uint8Array> => Body!.transformToByteArray();
    return this.#call("GetObject", { Key: this.prefix + key }, read)
      .catch((error) => failedWith(error, /^NoSuchKey/) ? undefined : Promise.reject(error));
  }

  put(key: string, body: Uint8Array): Promise<void> {
    return this.#call("PutObject", { Key: this.prefix + key, Body: body }, () => {});
  }

  create(key: string, body: Uint8Array): Promise<boolean> {
    return this.#call("PutObject", { Key: this.prefix + key, Body: body, IfNoneMatch: "*" }, () => true)
      .catch((error) => failedWith(error, /^PreconditionFailed/) ? false : Promise.reject(error));
  }

  close(): void {
    this.session[Symbol.dispose]();
  }

  /** @param read Runs within the attempt, so that a body which breaks off is fetched again. */
  async #call<Output, T>(action: string, given: object, read: (output: Output) => T | Promise<T>): Promise<T> {
    const input = { Bucket: this.name, ...given };
    const region = this.#region;
    // Every request here is safe to send twice, so all of them share open sockets.
    const send = await this.session.clients.prepare(S3, action, input, { changes: false, region });
    try {
      return await this.ctx.call(
        { name: action, kind: "idempotent", classify: verdictOn },
        (signal) => send(signal).then((output) => read(output as Output)).catch((e) => Promise.reject(toAwsError(e))),
      );
    } catch (error) {
      const { cause } = error as Error;
      const actual = regionNamedBy(cause);
      if (actual && actual !== region && region === this.session.region) {
        this.#region = actual;
        return await this.#call(action, given, read);
      }
      if (!(cause instanceof AwsError)) throw error;
      const advice = ADVICE.find(([pattern]) => failedWith(error, pattern))?.[1] ??
        (isUnanswered(cause) ? "Check the network and the store, and try again." : "");
      const Failure = failedWith(error, /^AccessDenied/) ? DeniedError : DavitError;
      throw new Failure(`${messageOf(error).replace(/\.?$/, ".")} ${advice}`.trim(), { cause });
    }
  }
}

function verdictOn(error: unknown): Verdict {
  const race = { on: /^(ConditionalRequestConflict|RequestTimeout)\b/, minutes: 1, why: "S3 to take the write" };
  return failedWith(error, /^NotImplemented/) ? "fatal" : classify(error, { absent: /^$/ }, {}, () => false, [race]);
}

function isUnanswered(error: AwsError): boolean {
  return (error.status ?? 500) >= 500 && verdictOn(error) !== "fatal";
}

/** S3 refuses a request that is signed for another region than the bucket's, and names that in a header or the body. */
function regionNamedBy(error: unknown): string | undefined {
  if (!(error instanceof AwsError) || ![301, 307, 400].includes(error.status ?? 0)) return undefined;
  const { $response, Region } = error.cause as { $response?: { headers?: Record<string, string> }; Region?: string };
  return $response?.headers?.["x-amz-bucket-region"] ?? Region;
}

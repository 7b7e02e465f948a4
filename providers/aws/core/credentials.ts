/** Signing in: which credentials are used, and how they are renewed. */
import type * as Sts from "@aws-sdk/client-sts";
import { DavitError, type Env, type ProviderContext } from "davit/provider";
import type { Clients, Credentials } from "./client.ts";
import { type Caller, defineService, type Service } from "./service.ts";
import type { Transport } from "./transport.ts";

export const sts: Service<typeof Sts> = defineService({
  name: "sts",
  id: "STS",
  load: () => import("@aws-sdk/client-sts"),
  client: "STSClient",
  reads: /^(Get|AssumeRole)/,
  absent: /^NoSuchEntity/,
});

export function callerOn(clients: Clients, { call }: ProviderContext): Caller {
  return { call, isFresh: () => false, client: { clients } };
}

type Source = () => Promise<Credentials>;

/** A section of the AWS CLI's files. */
export interface Profile {
  /** Absent unless one was asked for. */
  readonly name?: string;
  /** Absent if the files do not have it. */
  readonly settings?: Readonly<Record<string, string | undefined>>;
}

function filesOf(env: Env): { filepath?: string; configFilepath?: string } {
  return {
    filepath: env("AWS_SHARED_CREDENTIALS_FILE") || undefined,
    configFilepath: env("AWS_CONFIG_FILE") || undefined,
  };
}

export async function readProfile(configured: string | undefined, env: Env): Promise<Profile> {
  const name = configured ?? (env("AWS_PROFILE") || undefined);
  const { parseKnownFiles } = await import("@smithy/core/config");
  return { name, settings: (await parseKnownFiles({ ...filesOf(env), ignoreCache: true }))[name ?? "default"] };
}

/** The region that the environment or the profile names, or else that of the instance on which this runs. */
export async function defaultRegion({ name, settings }: Profile, env: Env, fallback?: string): Promise<string> {
  const named = env("AWS_REGION") || env("AWS_DEFAULT_REGION") || settings?.region || fallback;
  if (named) return named;
  const { STSClient } = await import("@aws-sdk/client-sts");
  return await new STSClient({ profile: name }).config.region().catch((cause) => {
    const fix = "Set AWS_REGION, or give aws.config({ region }) as a provider.";
    throw new DavitError(`No AWS region is set. ${fix}`, { cause });
  });
}

/** @param prefix How the names of the variables start. */
export function keysInEnvironment(env: Env, prefix: string = "AWS"): Source | undefined {
  const [id, secret, token] = ["ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "SESSION_TOKEN"].map((end) => `${prefix}_${end}`);
  const accessKeyId = env(id);
  const secretAccessKey = env(secret);
  if (accessKeyId && secretAccessKey) {
    return () => Promise.resolve({ accessKeyId, secretAccessKey, sessionToken: env(token) || undefined });
  }
  if (!accessKeyId) return undefined;
  throw new DavitError(`${id} is set, but ${secret} is not. Set both, or neither.`);
}

/** A site signs in once for each profile, however many regions it uses: AWS accepts an MFA code only once. */
const signIns = new WeakMap<Env, Map<string, Source>>();

/** The SDK's chain: the profile, web identity, then the container's or the instance's role. */
export async function signIn(
  { name, settings }: Profile,
  { region, endpoint, transport }: { region: string; endpoint?: string; transport: Transport },
  ctx: ProviderContext,
): Promise<Source> {
  // Otherwise the SDK would try the next source, which may belong to another account.
  if (name && !settings) {
    throw new DavitError(`There is no AWS profile "${name}". \`aws configure list-profiles\` shows those that exist.`);
  }
  const { STSClient } = await import("@aws-sdk/client-sts");
  const options = {
    ...filesOf(ctx.env),
    profile: name,
    region,
    mfaCodeProvider: (device: string) => askForCode(device, ctx),
    requestHandler: transport.changes,
    // For the clients with which the chain itself calls STS and the sign-on services.
    clientConfig: { requestHandler: transport.changes, ...endpoint && { endpoint } },
  };
  return signIns.getOrInsertComputed(ctx.env, () => new Map())
    .getOrInsertComputed([name, endpoint].join(), () => new STSClient(options).config.credentials);
}

async function askForCode(device: string, { prompt }: ProviderContext): Promise<string> {
  if (!prompt) {
    throw new DavitError(
      `The AWS profile needs an MFA code for ${device}, and there is no terminal to ask on. Sign in beforehand, ` +
        'with eval "$(aws configure export-credentials --format env)", or use a profile without mfa_serial.',
    );
  }
  const code = (await prompt(`MFA code for ${device}:`)).replace(/\s/g, "");
  if (!/^\d{6}$/.test(code)) throw new DavitError("An MFA code has six digits. Run the command again.");
  return code;
}

export interface Role {
  readonly roleArn: string;
  readonly externalId?: string;
  readonly sessionName?: string;
  readonly duration?: number;
}

/** The SDK's clients ask again this long before credentials expire. */
const RENEWAL = 5 * 60_000;

export function assume({ roleArn, externalId, sessionName = "davit", duration }: Role, caller: Caller): Source {
  async function grant(): Promise<Credentials> {
    const { Credentials: granted } = await sts(caller, "AssumeRole", {
      RoleArn: roleArn,
      RoleSessionName: sessionName,
      ExternalId: externalId,
      DurationSeconds: duration && Math.round(duration / 1000),
    });
    return {
      accessKeyId: granted!.AccessKeyId!,
      secretAccessKey: granted!.SecretAccessKey!,
      sessionToken: granted!.SessionToken,
      expiration: granted!.Expiration,
    };
  }
  let latest: Promise<Credentials> | undefined;
  return async () => {
    const known = latest;
    const credentials = await known?.catch(() => undefined);
    if (credentials && Number(credentials.expiration) - Date.now() > RENEWAL) return credentials;
    // If several calls waited together, only the first renews.
    if (latest === known) latest = grant();
    return await latest!;
  };
}

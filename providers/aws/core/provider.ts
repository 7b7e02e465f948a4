/** `aws.config()`: which credentials, and where they lead. */
import {
  type Connection,
  DavitError,
  defineProvider,
  duration,
  type Location,
  messageOf,
  type Provider,
  type ProviderContext,
  z,
} from "davit/provider";
import type { Clients } from "./client.ts";
import { callerOn, sts } from "./credentials.ts";
import { failedWith } from "./errors.ts";
import type { Aws } from "./service.ts";
import { openSession } from "./session.ts";
import { mayHaveMarks } from "./tag_index.ts";
import { tags } from "./tags.ts";

const roleArn = z.string().regex(/^arn:[\w-]+:iam::\d{12}:role\/.+/, "Takes the ARN of a role");

export const config = z.strictObject({
  region: z.string().regex(/^[a-z]+(-[a-z]+)+-\d+$/, 'Takes a region such as "eu-west-1"').optional(),
  profile: z.string().min(1).optional().describe("Wins over keys in the environment, which win over AWS_PROFILE."),
  account: z.string().regex(/^\d{12}$/, "Takes twelve digits, as a string").optional()
    .describe("Credentials for any other account are refused."),
  assumeRole: z.union([
    roleArn,
    z.strictObject({
      roleArn,
      externalId: z.string().optional(),
      sessionName: z.string().optional(),
      duration: duration.optional(),
    }),
  ], "Takes the ARN of a role, or { roleArn, externalId, sessionName, duration }").optional(),
  defaultTags: tags.describe("Added to every object that takes tags. A resource's own win."),
  endpoint: z.url().optional().describe("For an emulator. Default: AWS_ENDPOINT_URL."),
});

type Config = z.output<typeof config>;

export const provider: Provider<typeof config, Aws> = defineProvider({ name: "aws", config, connect, mayHaveMarks });

async function connect(settings: Config, ctx: ProviderContext, recorded?: Location): Promise<Connection<Aws>> {
  const { endpoint, defaultTags } = settings;
  using stack = new DisposableStack();
  const { clients, region } = stack.use(
    await openSession({ ...settings, region: recorded?.region ?? settings.region }, ctx),
  );
  const { account, partition } = await identify(clients, ctx);
  if (settings.account && settings.account !== account) {
    throw new DavitError(
      `The credentials are for account ${account}, but aws.config() names ${settings.account}. Use that account's credentials.`,
    );
  }
  // The EC2 endpoint identifies an emulator, whichever services a deployment uses.
  const emulator = clients.endpointOf("EC2");
  const location = { account, region, ...emulator && { endpoint: new URL(emulator).origin } };
  const opened = stack.move();
  return {
    location,
    client: { clients, account, region, partition, endpoint, defaultTags },
    close: () => opened.dispose(),
  };
}

async function identify(clients: Clients, ctx: ProviderContext): Promise<{ account: string; partition: string }> {
  try {
    const { Account, Arn } = await sts(callerOn(clients, ctx), "GetCallerIdentity", {});
    return { account: Account!, partition: Arn!.split(":")[1] };
  } catch (cause) {
    if (!failedWith(cause, /^(InvalidClientTokenId|SignatureDoesNotMatch|ExpiredToken)/)) throw cause;
    throw new DavitError(`AWS refused the credentials. Renew them, or check AWS_PROFILE. (${messageOf(cause)})`, {
      cause,
    });
  }
}

// A real MinIO on loopback, from conda-forge.
import { CreateBucketCommand, GetObjectCommand, paginateListObjectsV2, S3Client } from "@aws-sdk/client-s3";
import { AssumeRoleCommand, STSClient } from "@aws-sdk/client-sts";
import { join } from "node:path";
import { tempFolder } from "../folder.ts";
import { ensureInstalled, installFromCondaForge } from "../install.ts";
import { startServer } from "../server.ts";

const VERSION = "2025.01.20";
const ROOT = { accessKeyId: "dummy-user", secretAccessKey: "dummy-password" };

/** Not the region that clients assume, so that every test has to find it. */
export const REGION = "eu-north-1";
export const BUCKET = "team-state";

export async function ensureMinio(): Promise<string> {
  const folder = await ensureInstalled(`minio-${VERSION}`, {
    micromamba: (prefix) => installFromCondaForge(prefix, [`minio-server=${VERSION}`]),
  }, "It comes from conda-forge, which needs micromamba on the PATH.");
  return join(folder, "bin", "minio");
}

function variablesOf(keys: { accessKeyId?: string; secretAccessKey?: string; sessionToken?: string }) {
  return {
    DAVIT_STATE_ACCESS_KEY_ID: keys.accessKeyId!,
    DAVIT_STATE_SECRET_ACCESS_KEY: keys.secretAccessKey!,
    DAVIT_STATE_SESSION_TOKEN: keys.sessionToken ?? "",
  };
}

export async function startMinio() {
  const program = await ensureMinio();
  await using stack = new AsyncDisposableStack();
  const folder = stack.use(await tempFolder());
  const { url: endpoint } = stack.use(
    await startServer(program, (address) => ({
      args: ["server", "--quiet", "--address", address, folder.at("data")],
      clearEnv: true,
      env: {
        HOME: folder.path,
        MINIO_ROOT_USER: ROOT.accessKeyId,
        MINIO_ROOT_PASSWORD: ROOT.secretAccessKey,
        MINIO_SITE_REGION: REGION,
        MINIO_UPDATE: "off",
        MINIO_CALLHOME_ENABLE: "off",
        MINIO_BROWSER: "off",
        // It takes a temporary folder for a drive, and starts small.
        MINIO_CI_CD: "on",
      },
    })),
  );
  const settings = { endpoint, region: REGION, credentials: ROOT };
  // It listens before it is ready, and says so with an error that the SDK tries again.
  const s3 = new S3Client({ ...settings, forcePathStyle: true, maxAttempts: 15 });
  const sts = new STSClient(settings);
  stack.defer(() => [s3, sts].forEach((client) => client.destroy()));
  await s3.send(new CreateBucketCommand({ Bucket: BUCKET }));

  const running = stack.move();
  return {
    endpoint,
    s3,
    /** Signs in to the state with full access. */
    env: variablesOf(ROOT),
    /** Signs in to the state with only these actions. */
    async envAllowing(...Action: string[]) {
      const Resource = [`arn:aws:s3:::${BUCKET}`, `arn:aws:s3:::${BUCKET}/*`];
      const Policy = JSON.stringify({ Version: "2012-10-17", Statement: [{ Effect: "Allow", Action, Resource }] });
      const role = { RoleArn: "arn:minio:iam:::role/unused", RoleSessionName: "test", Policy };
      const { AccessKeyId, SecretAccessKey, SessionToken } = (await sts.send(new AssumeRoleCommand(role))).Credentials!;
      return variablesOf({ accessKeyId: AccessKeyId, secretAccessKey: SecretAccessKey, sessionToken: SessionToken });
    },
    /** Every object under a prefix, by key. */
    async objects(Prefix: string) {
      const found = new Map<string, Uint8Array>();
      for await (const { Contents = [] } of paginateListObjectsV2({ client: s3 }, { Bucket: BUCKET, Prefix })) {
        for (const { Key } of Contents) {
          const { Body } = await s3.send(new GetObjectCommand({ Bucket: BUCKET, Key }));
          found.set(Key!, await Body!.transformToByteArray());
        }
      }
      return found;
    },
    [Symbol.asyncDispose]: () => running.disposeAsync(),
  };
}

export type Minio = Awaited<ReturnType<typeof startMinio>>;

/** The URL of a state that nothing has used, and its prefix. */
export function newState(endpoint: string, region: string | null = REGION) {
  const prefix = crypto.randomUUID();
  return { prefix, state: `s3://${BUCKET}/${prefix}?endpoint=${endpoint}${region ? `&region=${region}` : ""}` };
}

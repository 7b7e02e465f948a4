import { dirname, join } from "node:path";
import { S3 } from "@aws-sdk/client-s3";
import { assert } from "../../harness/assert.ts";
import type { Fault } from "../../harness/aws/mod.ts";
import type { Code } from "../../harness/project.ts";
import { startAwsProject } from "./support.ts";

export const Bucket = "shop-assets";

/** Leaves just these files in a folder. */
export async function fillFolder(folder: string, files: Record<string, string>) {
  await Deno.mkdir(folder, { recursive: true });
  for await (const { name } of Deno.readDir(folder)) await Deno.remove(join(folder, name), { recursive: true });
  for (const [name, content] of Object.entries(files)) {
    await Deno.mkdir(dirname(join(folder, name)), { recursive: true });
    await Deno.writeTextFile(join(folder, name), content);
  }
}

/** A project with ways to meddle with the bucket, and to look into it. */
export async function startS3Project() {
  const project = await startAwsProject();
  const s3 = project.cloud.client(S3);
  return {
    ...project,
    s3,
    /** Applies until just after a call. Returns a site for `next`, on the state that a kill at that moment leaves. */
    async killAfter(action: string, skip: number, code: Code, next: Code) {
      const { faults } = project.cloud;
      let exported = "";
      let outage: Fault | undefined;
      async function hook() {
        await using site = await project.open();
        exported = await site.exportState();
        outage = faults.fail(/./, "AccessDenied", { times: Infinity });
      }
      faults.drop(action, { skip, hook });
      await assert.rejects(project.apply(code));
      outage!.remove();
      const site = await project.open(next, { state: ":memory:" });
      await site.importState(exported);
      return site;
    },
    put: (Key: string, Body = "theirs") => s3.putObject({ Bucket, Key, Body }),
    text: async (Key: string) => await (await s3.getObject({ Bucket, Key })).Body!.transformToString(),
    keys: async () => (await s3.listObjectsV2({ Bucket })).Contents?.map(({ Key }) => Key) ?? [],
    write: (files: Record<string, string>) => fillFolder(project.folder.at("site"), files),
  };
}

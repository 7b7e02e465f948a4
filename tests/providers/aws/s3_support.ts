import { dirname, join } from "node:path";
import { S3 } from "@aws-sdk/client-s3";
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
    put: (Key: string, Body = "theirs") => s3.putObject({ Bucket, Key, Body }),
    text: async (Key: string) => await (await s3.getObject({ Bucket, Key })).Body!.transformToString(),
    keys: async () => (await s3.listObjectsV2({ Bucket })).Contents?.map(({ Key }) => Key) ?? [],
    write: (files: Record<string, string>) => fillFolder(project.folder.at("site"), files),
  };
}

import { S3 } from "@aws-sdk/client-s3";
import { startAwsProject } from "./support.ts";

export const Bucket = "shop-assets";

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
    async write(files: Record<string, string>) {
      await Deno.remove(project.folder.at("site"), { recursive: true }).catch(() => {});
      await Deno.mkdir(project.folder.at("site"));
      for (const [name, content] of Object.entries(files)) await project.folder.write(`site/${name}`, content);
    },
  };
}

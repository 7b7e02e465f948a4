import * as aws from "davit/aws";
import { contract } from "davit/testing";
import { tempFolder } from "../../../harness/folder.ts";
import * as read from "../read_back/s3.ts";
import { fillFolder } from "../s3_support.ts";
import { hardAws } from "../support.ts";

const everybodyReads = { Effect: "Allow", Principal: "*", Action: "s3:GetObject" };

async function withFiles() {
  const [cloud, folder] = [await hardAws(), await tempFolder()];
  const files = { "one/a.css": "a", "one/b.html": "b", "two/a.css": "A", "two/c/ü +.txt": "c", "three/c/ü +.txt": "C" };
  await fillFolder(folder.path, files);
  return {
    ...cloud,
    options: { ...cloud.options, root: folder.path },
    async [Symbol.asyncDispose]() {
      await cloud[Symbol.asyncDispose]();
      await folder[Symbol.asyncDispose]();
    },
  };
}

const buckets = () => ["first", "second"].map((name) => aws.bucket(name, { name: `shop-${name}` }));

export const s3Contracts = [
  contract({
    type: aws.bucket,
    setUp: hardAws,
    readBack: read.bucket,
    scenario: () => ({
      props: { name: "shop-assets", tags: { team: "web" } },
      updates: [
        { deleteObjects: true, versioning: true, tags: { tier: "front" }, encryption: { kmsKey: "alias/assets" } },
        {
          publicAccessBlock: { blockPublicPolicy: false, restrictPublicBuckets: false },
          policy: { Version: "2012-10-17", Statement: [everybodyReads] },
          cors: [{ allowedOrigins: ["https://shop.example"], allowedMethods: ["GET" as const], maxAgeSeconds: 60 }],
          lifecycle: [
            { id: "logs", prefix: "logs/", tags: { keep: "no" }, expiration: { days: 30 } },
            { id: "old", noncurrentVersionExpiration: { noncurrentDays: 7, newerNoncurrentVersions: 2 } },
          ],
        },
        { policy: undefined, publicAccessBlock: undefined, cors: undefined, lifecycle: undefined },
      ],
      replacements: [{ name: "shop-files" }],
    }),
  }),
  contract({
    type: aws.bucketObject,
    setUp: withFiles,
    readBack: read.bucketObject,
    scenario() {
      const [bucket, other] = buckets();
      return {
        fixtures: [bucket, other],
        props: { bucket, key: "etc/ü +.json", content: "{}" },
        updates: [
          { content: "[]", contentType: "text/plain", cacheControl: "no-cache" },
          { content: undefined, source: "one/a.css", overwrite: true },
          { source: "two/a.css" },
        ],
        drift: { source: "one/b.html", contentType: "text/html", cacheControl: "max-age=1" },
        replacements: [{ key: "other.json" }, { bucket: other }],
      };
    },
  }),
  contract({
    type: aws.bucketFolder,
    setUp: withFiles,
    readBack: read.bucketFolder,
    scenario() {
      const [bucket, other] = buckets();
      return {
        fixtures: [bucket, other],
        props: { bucket, prefix: "/static", source: "one" },
        updates: [{ source: "two", cacheControl: "max-age=60" }, { exclude: ["*.css"], overwrite: true }],
        drift: { source: "three" },
        replacements: [{ prefix: "public/" }, { bucket: other }],
      };
    },
    exempt: {
      import: "It stands for a local folder, which no cloud can name.",
      "drift cacheControl": "Only an object's time shows that a header has changed, and S3 gives whole seconds.",
    },
  }),
];

import * as aws from "davit/aws";
import { contract } from "davit/testing";
import * as read from "../read_back/s3.ts";
import { hardAws } from "../support.ts";

const everybodyReads = { Effect: "Allow", Principal: "*", Action: "s3:GetObject" };

export const s3Contracts = [
  contract({
    type: aws.bucket,
    setUp: hardAws,
    readBack: read.bucket,
    scenario: () => ({
      props: { name: "shop-assets", tags: { team: "web" } },
      updates: [
        { versioning: true, tags: { tier: "front" }, encryption: { kmsKey: "alias/assets" } },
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
];

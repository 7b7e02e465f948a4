/** What the provider adds to the command. It is loaded for `--help`, so it imports nothing but types. */
import type { Plugin } from "davit/provider";

export const plugin: Plugin = {
  importers: [{
    name: "aws",
    ids: {
      summary: "Print a module that adopts these AWS objects, and what is inside them.",
      details: "An ID is an id of EC2's such as vpc-0a1b2c3d, a hosted zone's id, s3://BUCKET, or an ARN. " +
        "An ARN brings its region. Otherwise AWS_REGION and AWS_PROFILE say where to look.",
      example: "davit import aws vpc-0a1b2c3d --out deploy.ts",
    },
    load: async () => (await import("./import.ts")).importer,
  }],
};

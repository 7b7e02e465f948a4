import * as aws from "davit/aws";
import { contract } from "davit/testing";
import * as read from "../read_back/settings.ts";
import { hardAws as setUp } from "../support.ts";

const tags = { tags: { Team: "web" } };
const kmsKey = "arn:aws:kms:us-east-1:123456789012:key/0b5c4a1e-0000-4000-8000-000000000000";

export const settingsContracts = [
  contract({
    type: aws.parameter,
    readBack: read.parameter,
    setUp,
    scenario: () => ({
      props: { value: "first-value" },
      updates: [
        { value: "second-value", description: "The URL", ...tags },
        { value: undefined, plainValue: "plain", description: undefined },
        { plainValue: ["a", "b"] },
        { plainValue: undefined, value: "third-value", kmsKey, tier: "Advanced" as const },
        { kmsKey: undefined },
      ],
      replacements: [{ name: "/shop/url" }, { tier: "Standard" as const }],
    }),
  }),
  contract({
    type: aws.secret,
    readBack: read.secret,
    setUp,
    scenario: () => ({
      props: { value: "first-value" },
      updates: [{ value: "second-value" }, { description: "A key", kmsKey, ...tags }, { kmsKey: undefined }],
      replacements: [{ name: "shop/key" }],
    }),
  }),
  contract({
    type: aws.logGroup,
    readBack: read.logGroup,
    setUp,
    scenario: () => ({
      props: { retentionInDays: 7 },
      updates: [{ retentionInDays: undefined, kmsKey, ...tags }, { retentionInDays: 30, kmsKey: undefined }],
      drift: { retentionInDays: 1 },
      replacements: [{ name: "/shop/web" }],
    }),
  }),
];

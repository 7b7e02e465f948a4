import * as aws from "davit/aws";
import { contract } from "davit/testing";
import * as read from "../read_back/iam.ts";
import { hardAws as setUp } from "../support.ts";

export const EC2 = "ec2.amazonaws.com";
export const allow = (Action: string) => ({ Effect: "Allow", Action, Resource: "*" });
export const allowing = (action: string) => ({ Version: "2012-10-17", Statement: [allow(action)] });

const tags = { tags: { Team: "web" } };

export const iamContracts = [
  contract({
    type: aws.role,
    readBack: read.role,
    setUp,
    scenario() {
      const [a, b] = ["a", "b"].map((name) => aws.policy(name, { document: allowing("sqs:*") }));
      return {
        fixtures: [a, b],
        props: { trust: EC2, managedPolicies: [a], inlinePolicies: { one: allowing("s3:*") } },
        updates: [
          { managedPolicies: [b], inlinePolicies: { two: allowing("sns:*") }, grants: [allow("kms:Decrypt")], ...tags },
          { trust: "lambda.amazonaws.com", description: "Web", maxSessionDuration: "2h", permissionsBoundary: a },
          { grants: undefined, description: undefined, permissionsBoundary: undefined },
        ],
        replacements: [{ name: "Web" }, { path: "/team/" }],
      };
    },
  }),
  contract({
    type: aws.policy,
    readBack: read.policy,
    setUp,
    scenario: () => ({
      props: { document: allowing("s3:*") },
      updates: [...["a", "b", "c", "d", "e"].map((each) => ({ document: allowing(`s3:${each}*`) })), tags],
      replacements: [{ name: "reader" }, { path: "/team/" }, { description: "Reads" }],
    }),
  }),
  contract({
    type: aws.instanceProfile,
    readBack: read.instanceProfile,
    setUp,
    scenario() {
      const roles = ["a", "b"].map((name) => aws.role(name, { trust: EC2 }));
      return {
        fixtures: roles,
        props: { role: roles[0] },
        updates: [{ role: roles[1] }, tags],
        replacements: [{ name: "web" }, { path: "/team/" }],
      };
    },
  }),
  contract({
    type: aws.openIdConnectProvider,
    readBack: read.openIdConnectProvider,
    setUp,
    scenario: () => ({
      props: { url: "https://token.example", clientIds: ["a", "b"] },
      updates: [{ clientIds: ["b", "c"] }, { thumbprints: ["AB".repeat(20)], ...tags }],
      replacements: [{ url: "https://other.example/id/1" }],
    }),
  }),
];

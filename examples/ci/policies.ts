// What the two roles may do. Take out the services that you do not use.
import { type Input, text } from "davit";

type Arn = Input<string>;

/** These tell what exists and how it is set up. None reads a bucket's objects, or the value of a parameter or secret. */
const DESCRIBE = {
  acm: ["Describe*", "List*"],
  autoscaling: ["Describe*"],
  ec2: ["Describe*"],
  elasticloadbalancing: ["Describe*"],
  iam: ["Get*", "List*"],
  logs: ["DescribeLogGroups", "ListLogGroups", "ListTagsForResource"],
  rds: ["Describe*", "List*"],
  route53: ["Get*", "List*"],
  s3: ["GetBucket*", "GetEncryptionConfiguration", "GetLifecycleConfiguration", "ListAllMyBuckets", "ListBucket*"],
  // The batch returns only the values that GetSecretValue allows.
  secretsmanager: ["BatchGetSecretValue", "DescribeSecret", "ListSecrets"],
  ssm: ["DescribeParameters", "ListTagsForResource"],
  tag: ["GetResources"],
};

const READ_VALUES = ["secretsmanager:GetSecretValue", "ssm:GetParameters"];
const READ_OBJECTS = ["s3:GetObject", "s3:GetObjectVersion"];

const allow = (Action: string[], Resource: Arn | Arn[], more = {}) => ({ Effect: "Allow", Action, Resource, ...more });
const deny = (Action: string[], Resource: Arn | Arn[]) => ({ Effect: "Deny", Action, Resource });

/** Reads the account's settings, the state, its key, and the deployment's own parameters and secrets. */
export function planning(
  { name, objects, key, readable }: { name: string; objects: Arn; key: Arn; readable: string[] },
) {
  const describe = Object.entries(DESCRIBE).flatMap(([service, actions]) =>
    actions.map((each) => `${service}:${each}`)
  );
  return [
    allow(describe, "*"),
    allow(["s3:GetObject"], objects),
    allow(["secretsmanager:GetSecretValue"], key),
    allow(READ_VALUES, "*", { Condition: { StringLike: { "aws:ResourceTag/davit:owner": `${name}:*` } } }),
    // By name too, since one that was deleted or is to be adopted bears no mark.
    allow(READ_VALUES, [`arn:*:ssm:*:*:parameter/${name}/*`, `arn:*:secretsmanager:*:*:secret:${name}/*`]),
    ...readable.length > 0 ? [allow([...READ_VALUES, ...READ_OBJECTS, "kms:Decrypt"], readable)] : [],
  ];
}

/** Changes anything in those services, except what CI itself stands on. */
export function applying({ bucket, key, github, roles }: { bucket: Arn; key: Arn; github: Arn; roles: Arn }) {
  const changes = (service: string, verbs: string): string[] => verbs.split(" ").map((verb) => `${service}:${verb}*`);
  return [
    allow(Object.keys(DESCRIBE).map((service) => `${service}:*`), "*"),
    allow(["kms:CreateGrant", "kms:Decrypt", "kms:DescribeKey", "kms:Encrypt", "kms:GenerateDataKey*"], "*"),
    // Davit only ever puts objects in the bucket.
    deny(["s3:Delete*", "s3:PutBucket*", "s3:Put*Configuration"], [bucket, text`${bucket}/*`]),
    deny(changes("secretsmanager", "Delete Put Rotate Update"), key),
    deny(changes("iam", "Add Attach Delete Detach Put Remove Update"), [github, roles]),
  ];
}

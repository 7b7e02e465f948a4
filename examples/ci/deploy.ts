// What the workflow in docs/ci.md needs in AWS: a bucket for state, a place for its key, and two roles that GitHub
// Actions can assume. An administrator applies it once:
//
//   davit apply --var repository=acme/shop --var name=shop
import { deployment, run, text, z } from "davit";
import * as aws from "davit/aws";
import { applying, planning } from "./policies.ts";

const ISSUER = "token.actions.githubusercontent.com";
const AUDIENCE = "sts.amazonaws.com";
const PREFIX = "davit";

const vars = {
  repository: z.string().regex(/^[\w-]+(@\d+)?\/[\w.-]+(@\d+)?$/, "Takes OWNER/REPO, or OWNER@ID/REPO@ID"),
  /** That of the deployment which the workflow runs. */
  name: z.string().regex(/^[\w.-]+$/, "Takes the name of a deployment"),
  branch: z.string().default("main"),
  /** More objects, parameters, secrets and KMS keys whose contents a plan may read. */
  readable: z.array(z.string().startsWith("arn:", "Takes an ARN")).default([]),
  /** An account has one provider for GitHub. If yours has it already, give its ARN. */
  oidcProvider: z.string().endsWith(`:oidc-provider/${ISSUER}`).optional(),
};

export default deployment({ name: "ci", vars }, ({ vars: { repository, name, branch, readable, oidcProvider } }) => {
  const bucket = aws.bucket("state", {
    versioning: true,
    // Current objects must never expire: they are the log and its lock.
    lifecycle: [{ id: "old-versions", noncurrentVersionExpiration: { noncurrentDays: 30 } }],
    policy: {
      Version: "2012-10-17",
      Statement: [{
        Effect: "Deny",
        Principal: "*",
        Action: "s3:*",
        Condition: { Bool: { "aws:SecureTransport": false } },
      }],
    },
  }, { protect: true });

  // Its value is set by hand, so that this deployment's own state never holds it.
  const key = aws.secret("key", { description: `DAVIT_SECRET_KEY of ${name}` }, { protect: true });

  const github = oidcProvider ??
    aws.openIdConnectProvider("github", { url: `https://${ISSUER}`, clientIds: [AUDIENCE] }).arn;
  const trust = (...subjects: string[]) => ({
    Version: "2012-10-17",
    Statement: [{
      Effect: "Allow",
      Action: "sts:AssumeRoleWithWebIdentity",
      Principal: { Federated: github },
      Condition: {
        StringEquals: {
          [`${ISSUER}:aud`]: AUDIENCE,
          [`${ISSUER}:sub`]: subjects.map((subject) => `repo:${repository}:${subject}`),
        },
      },
    }],
  });

  // A pull request can edit the workflow and name any environment, but it cannot pass for the branch.
  const merged = `ref:refs/heads/${branch}`;
  const plan = aws.role("plan", {
    path: "/ci/",
    trust: trust("environment:plan", merged),
    grants: planning({ name, objects: text`${bucket.arn}/${PREFIX}/*`, key: key.arn, readable }),
  });
  const apply = aws.role("apply", {
    path: "/ci/",
    trust: trust(merged),
    grants: applying({ bucket: bucket.arn, key: key.arn, github, roles: "arn:*:iam::*:role/ci/*" }),
    maxSessionDuration: "4h",
  });

  // Each becomes a variable of the repository.
  return {
    AWS_REGION: bucket.region,
    DAVIT_STATE: text`s3://${bucket.name}/${PREFIX}`,
    DAVIT_KEY: key.arn,
    PLAN_ROLE: plan.arn,
    APPLY_ROLE: apply.arn,
  };
});

if (import.meta.main) run(import.meta);

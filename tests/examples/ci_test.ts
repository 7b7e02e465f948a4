// The stand-in enforces no policy, so the test reads the roles back from IAM and judges requests itself.
import { IAM } from "@aws-sdk/client-iam";
import { S3 } from "@aws-sdk/client-s3";
import { SSM } from "@aws-sdk/client-ssm";
import { open } from "davit";
import * as aws from "davit/aws";
import ci from "../../examples/ci/deploy.ts";
import { actionsOf, type Phase } from "../../tools/permissions.ts";
import { assert } from "../harness/assert.ts";
import { awsTypes } from "../providers/aws/permissions.ts";
import { startAwsProject } from "../providers/aws/support.ts";

type Patterns = string | string[];
type Statement = {
  Effect: string;
  Action: Patterns;
  Resource?: Patterns;
  Condition?: Record<string, Record<string, Patterns>>;
};

const ISSUER = "token.actions.githubusercontent.com";

const isLike = (patterns: Patterns, text: string) =>
  [patterns].flat().some((pattern) => new RegExp(`^${pattern.split("*").map(RegExp.escape).join(".*")}$`).test(text));

function allows(statements: Statement[], action: string, resource = "*", context: Record<string, string> = {}) {
  const effects = statements.filter(
    ({ Action, Resource = "*", Condition: { StringEquals, StringLike, ...others } = {} }) => {
      assert.deepEqual(others, {});
      return isLike(Action, action) && isLike(Resource, resource) &&
        Object.entries(StringEquals ?? {}).every(([key, values]) => [values].flat().includes(context[key])) &&
        Object.entries(StringLike ?? {}).every(([key, values]) => key in context && isLike(values, context[key]));
    },
  ).map(({ Effect }) => Effect);
  return effects.includes("Allow") && !effects.includes("Deny");
}

async function readRole(iam: IAM, arn: string) {
  const RoleName = arn.split("/").at(-1);
  const statementsOf = (document?: string): Statement[] => JSON.parse(decodeURIComponent(document!)).Statement;
  assert.deepEqual((await iam.listAttachedRolePolicies({ RoleName })).AttachedPolicies, []);
  const { PolicyNames = [] } = await iam.listRolePolicies({ RoleName });
  const policies = await Promise.all(PolicyNames.map((PolicyName) => iam.getRolePolicy({ RoleName, PolicyName })));
  const trust = statementsOf((await iam.getRole({ RoleName })).Role!.AssumeRolePolicyDocument);
  return {
    statements: policies.flatMap(({ PolicyDocument }) => statementsOf(PolicyDocument)),
    trusts: (sub: string, aud = "sts.amazonaws.com") =>
      allows(trust, "sts:AssumeRoleWithWebIdentity", "*", { [`${ISSUER}:sub`]: sub, [`${ISSUER}:aud`]: aud }),
  };
}

const needed = (phase: Phase) => awsTypes.flatMap(({ name }) => actionsOf(name)?.[phase] ?? []);

Deno.test("the CI example", async (t) => {
  await using project = await startAwsProject();
  const { cloud, options, folder } = project;
  const readable = "arn:aws:s3:::assets-*/*";
  const vars = { repository: "acme@1/shop@2", name: "shop", readable: [readable] };
  await using site = await open(ci, { ...options, state: folder.at("ci.db"), vars });
  await site.apply(await site.plan());
  const outputs = await site.outputs() as Record<string, string>;
  const iam = cloud.client(IAM);
  const [plan, apply] = [await readRole(iam, outputs.PLAN_ROLE), await readRole(iam, outputs.APPLY_ROLE)];
  const Bucket = new URL(outputs.DAVIT_STATE).hostname;

  await t.step("has nothing left to do, and cannot be destroyed", async () => {
    assert.deepEqual((await site.plan()).changes, []);
    await assert.rejects(site.destroy(), { message: /protect/ });
  });

  // A deployment as the workflow would run it. The bucket's policy denies the plain HTTP that the stand-in speaks.
  await cloud.client(S3).deleteBucketPolicy({ Bucket });
  const shop = { token: aws.parameter("token", { name: "/token", value: "swordfish" }) };
  await using deployed = await open(shop, { ...options, name: "shop", stage: "prod", state: outputs.DAVIT_STATE });
  await deployed.apply(await deployed.plan());
  const { Contents = [] } = await cloud.client(S3).listObjectsV2({ Bucket });
  const state = Contents.map(({ Key }) => `arn:aws:s3:::${Bucket}/${Key}`);
  assert.ok(state.length > 0);

  await t.step("the plan role can write nothing", () => {
    const granted = plan.statements.flatMap(({ Action }) => Action);
    assert.deepEqual(granted.filter((action) => !/^\w+:(Describe|Get|BatchGet|List)|^kms:Decrypt$/.test(action)), []);
    assert.deepEqual(state.filter((arn) => allows(plan.statements, "s3:PutObject", arn)), []);
  });

  await t.step("the plan role reads what every type's plan needs, and no other contents", async () => {
    const { TagList } = await cloud.client(SSM).listTagsForResource({
      ResourceType: "Parameter",
      ResourceId: "/token",
    });
    const marks = Object.fromEntries(TagList!.map(({ Key, Value }) => [`aws:ResourceTag/${Key}`, Value!]));
    const can = (action: string, arn?: string, tags?: Record<string, string>) =>
      allows(plan.statements, action, arn, tags);
    const contents = ["s3:GetObject", "s3:GetObjectVersion", "secretsmanager:GetSecretValue", "ssm:GetParameters"];
    assert.deepEqual([...new Set(needed("plan"))].filter((action) => !can(action)).sort(), contents);
    assert.ok(state.every((arn) => can("s3:GetObject", arn)));
    assert.ok(can("secretsmanager:GetSecretValue", outputs.DAVIT_KEY));
    assert.ok(can("s3:GetObjectVersion", "arn:aws:s3:::assets-1/index.html"));

    const parameter = (name: string) => `arn:aws:ssm:${cloud.region}:${cloud.account}:parameter${name}`;
    assert.ok(can("ssm:GetParameters", parameter("/token"), marks));
    assert.ok(can("ssm:GetParameters", parameter("/shop/deleted")));
    assert.ok(
      !can("ssm:GetParameters", parameter("/shopping/token"), { "aws:ResourceTag/davit:owner": "shopping:prod" }),
    );
  });

  await t.step("the apply role changes every type, and not what CI stands on", () => {
    const can = (action: string, arn?: string) => allows(apply.statements, action, arn);
    assert.deepEqual([...needed("plan"), ...needed("apply")].filter((action) => !can(action)), []);
    assert.ok(state.every((arn) => can("s3:GetObject", arn) && can("s3:PutObject", arn)));
    assert.ok(can("secretsmanager:GetSecretValue", outputs.DAVIT_KEY));
    const forbidden = [
      ["s3:DeleteObjectVersion", state[0]],
      ["s3:PutLifecycleConfiguration", `arn:aws:s3:::${Bucket}`],
      ["secretsmanager:PutSecretValue", outputs.DAVIT_KEY],
      ["iam:PutRolePolicy", outputs.PLAN_ROLE],
      ["iam:UpdateAssumeRolePolicy", outputs.APPLY_ROLE],
    ];
    assert.deepEqual(forbidden.filter(([action, arn]) => can(action, arn)), []);
  });

  await t.step("only the main branch can apply, and a pull request plans only through its environment", () => {
    const [main, approved] = ["ref:refs/heads/main", "environment:plan"];
    const subjects = [
      main,
      approved,
      "pull_request",
      "environment:production",
      "ref:refs/heads/main-2",
      "ref:refs/tags/main",
    ];
    const trusted = (role: typeof plan) =>
      subjects.filter((subject) => role.trusts(`repo:${vars.repository}:${subject}`));
    assert.deepEqual([trusted(plan), trusted(apply)], [[main, approved], [main]]);
    for (const role of [plan, apply]) {
      assert.ok(!role.trusts(`repo:fork@3/shop@4:${main}`));
      assert.ok(!role.trusts(`repo:${vars.repository}:${main}`, "another.example"));
    }
  });

  await t.step("gives the workflow its variables", () => {
    const manual = Deno.readTextFileSync(new URL("../../docs/ci.md", import.meta.url));
    const used = new Set(Array.from(manual.matchAll(/\{\{ vars\.(\w+)/g), ([, name]) => name));
    assert.deepEqual(used, new Set([...Object.keys(outputs), "DAVIT_URL", "DAVIT_SHA256"]));
  });

  await t.step("serves a second repository as another stage, with the account's one OIDC provider", async () => {
    const [{ Arn: oidcProvider }] = (await iam.listOpenIDConnectProviders()).OpenIDConnectProviderList!;
    const vars = { repository: "acme/blog", name: "blog", oidcProvider };
    await using blog = await open(ci, { ...options, stage: "blog", state: folder.at("ci.db"), vars });
    await blog.apply(await blog.plan());
    const { trusts } = await readRole(iam, (await blog.outputs()).APPLY_ROLE as string);
    assert.ok(trusts("repo:acme/blog:ref:refs/heads/main"));
  });
});

/** The props that give a role its permissions, and the calls that set them. */
import { coOwned, difference, equal, set, sorted, type Update, use, z } from "davit/provider";
import { failedWith } from "../core/errors.ts";
import { type Policy, policy, policyOf, readStatement } from "../core/policy.ts";
import type { Ctx } from "../core/service.ts";
import { decodePolicy } from "./documents.ts";
import type { FullRole } from "./roles.ts";
import { iam } from "./service.ts";

/** The inline policy that holds `grants`. */
const GRANTS = "davit-grants";

const managedPolicy = use("aws.policy", { by: ["id", "arn"], pattern: /^arn:[\w-]+:iam::(aws|\d{12}):policy\/.+/ });
const statement = z.record(z.string(), z.unknown()).refine((each) => "Effect" in each, "A statement needs an Effect");

export const policyShape = {
  grants: z.array(z.union([statement, z.array(statement)], "Takes a statement, or what aws.grant returns"))
    .transform((all) => sorted(all.flat().map((each) => readStatement(each as Policy)))).default([])
    .describe(`What \`aws.grant\` returns, or statements of your own. They make up the inline policy \`${GRANTS}\`.`),
  managedPolicies: set(managedPolicy).default([]).describe("Also the ARNs of AWS's own."),
  inlinePolicies: coOwned(z.record(z.string(), policy)).refine(
    (all) => Object.keys(all).every((name) => /^[\w+=,.@-]{1,128}$/.test(name) && name.toLowerCase() !== GRANTS),
    `A policy's name has up to 128 letters, digits and _+=,.@-, and is not "${GRANTS}"`,
  ).default({}).describe("Documents by name, as objects or JSON text."),
  permissionsBoundary: managedPolicy.optional(),
};

type Props = z.output<z.ZodObject<typeof policyShape>>;

export function readInline({ RolePolicyList = [] }: FullRole): Pick<Props, "grants" | "inlinePolicies"> {
  const { [GRANTS]: granted, ...inlinePolicies } = Object.fromEntries(
    RolePolicyList.map(({ PolicyName, PolicyDocument }) => [PolicyName!, decodePolicy(PolicyDocument)]),
  );
  return { grants: granted?.Statement as Policy[] ?? [], inlinePolicies };
}

function documents({ grants = [], inlinePolicies }: Partial<Props>): Record<string, Policy> {
  return { ...inlinePolicies, ...grants.length > 0 && { [GRANTS]: policyOf(grants) } };
}

/** Adds before it takes away, so that a permission which moves from one policy to another never lapses. */
export async function setPolicies(
  ctx: Ctx,
  update: Pick<Update<Props, unknown>, "id" | "before" | "planned" | "props">,
): Promise<void> {
  const { id: RoleName, before, planned, props } = update;
  const had = documents(before);
  const wanted = documents(props);
  const { added } = difference(before.managedPolicies, props.managedPolicies);
  const { removed } = difference(planned.managedPolicies, props.managedPolicies);
  const dropped = difference(Object.keys(documents(planned)), Object.keys(wanted)).removed;
  async function add(): Promise<void> {
    for (const PolicyArn of added) await iam(ctx, "AttachRolePolicy", { RoleName, PolicyArn });
    for (const [PolicyName, document] of Object.entries(wanted)) {
      if (equal(had[PolicyName], document)) continue;
      await iam(ctx, "PutRolePolicy", { RoleName, PolicyName, PolicyDocument: JSON.stringify(document) });
    }
  }
  // Names ignore case, so a renamed policy is removed first. So are all the old ones if the role has no room for both.
  const isRespelt = dropped.some((old) => Object.keys(wanted).some((name) => name.toLowerCase() === old.toLowerCase()));
  const isAdded = !isRespelt && await add().then(
    () => true,
    (error) =>
      failedWith(error, /^LimitExceeded/) && removed.length + dropped.length > 0 ? false : Promise.reject(error),
  );
  await dropPolicies(ctx, RoleName, removed, dropped);
  if (!isAdded) await add();
}

export async function dropPolicies(ctx: Ctx, RoleName: string, arns: string[], names: string[] = []): Promise<void> {
  for (const PolicyArn of arns) await iam.remove(ctx, "DetachRolePolicy", { RoleName, PolicyArn });
  for (const PolicyName of names) await iam.remove(ctx, "DeleteRolePolicy", { RoleName, PolicyName });
}

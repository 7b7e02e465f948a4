/** Reads roles with their policies: a few one by one, and many from the account's two lists. */
import type { Role, RoleDetail } from "@aws-sdk/client-iam";
import type { Ctx } from "../core/service.ts";
import { iam, listAll } from "./service.ts";

export type FullRole = Partial<Role> & RoleDetail;

export interface Question {
  readonly RoleName: string;
  readonly inline: boolean;
  readonly attached: boolean;
}

/** The lists hold every role of the account, and so pay off only from this many. */
const MANY = 8;

export function allRoles(ctx: Ctx): Promise<RoleDetail[]> {
  return ctx.shared("iam:roles", () =>
    listAll(
      (Marker) => iam(ctx, "GetAccountAuthorizationDetails", { Filter: ["Role"], MaxItems: 1000, Marker }),
      (page) => page.RoleDetailList,
    ));
}

/** Without their tags and policies. */
export function plainRoles(ctx: Ctx): Promise<Role[]> {
  return listAll((Marker) => iam(ctx, "ListRoles", { MaxItems: 1000, Marker }), (page) => page.Roles);
}

export async function readRoles(ctx: Ctx, questions: Question[]): Promise<(FullRole | undefined)[]> {
  const listed = questions.length >= MANY ? await listRoles(ctx) : undefined;
  // A list may lag, so it never proves a role absent.
  return await Promise.all(questions.map((question) => listed?.get(question.RoleName) ?? readRole(ctx, question)));
}

/** One list has the tags and policies, and the other the description and session length. */
async function listRoles(ctx: Ctx): Promise<Map<string | undefined, FullRole>> {
  const [details, roles] = await Promise.all([allRoles(ctx), plainRoles(ctx)]);
  const byId = new Map(roles.map((role) => [role.RoleId, role]));
  const inBoth = details.filter(({ RoleId }) => byId.has(RoleId));
  return new Map(inBoth.map((detail) => [detail.RoleName, { ...byId.get(detail.RoleId), ...detail }]));
}

async function readRole(ctx: Ctx, { RoleName, inline, attached }: Question): Promise<FullRole | undefined> {
  const { Role } = await iam.get(ctx, "GetRole", { RoleName }) ?? {};
  if (!Role) return undefined;
  const [names, AttachedManagedPolicies] = await Promise.all([
    inline ? inlineNames(ctx, RoleName) : [],
    attached ? attachments(ctx, RoleName) : [],
  ]);
  const policies = await Promise.all(
    names.map((PolicyName) => iam.get(ctx, "GetRolePolicy", { RoleName, PolicyName })),
  );
  return { ...Role, AttachedManagedPolicies, RolePolicyList: policies.filter((each) => each !== undefined) };
}

export function inlineNames(ctx: Ctx, RoleName: string): Promise<string[]> {
  return listAll((Marker) => iam.get(ctx, "ListRolePolicies", { RoleName, Marker }), (page) => page.PolicyNames);
}

export function attachments(ctx: Ctx, RoleName: string): Promise<{ PolicyArn?: string }[]> {
  return listAll(
    (Marker) => iam.get(ctx, "ListAttachedRolePolicies", { RoleName, Marker }),
    (page) => page.AttachedPolicies,
  );
}

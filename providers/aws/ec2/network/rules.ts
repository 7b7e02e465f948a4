/** A security group's rule: as users write it, in normal form, and on the wire. */
import type { IpPermission, SecurityGroupRule, SecurityGroupRuleRequest, TagSpecification } from "@aws-sdk/client-ec2";
import { cidr, type Claim, slot, z } from "davit/provider";
import { failedWith } from "../../core/errors.ts";
import { uses } from "../../core/links.ts";
import type { Ctx } from "../../core/service.ts";
import { type Finder, Listing } from "../listing.ts";
import { ec2 } from "../service.ts";

export type Direction = "ingress" | "egress";

/** One protocol, one range of ports, one source. */
export interface Rule {
  readonly protocol: string;
  readonly fromPort?: number;
  readonly toPort?: number;
  readonly cidr?: string;
  readonly group?: string;
  readonly prefixList?: string;
  readonly self?: boolean;
  readonly description?: string;
}

export const ruleListing: Listing<SecurityGroupRule> = new Listing({
  resourceType: "security-group-rule",
  idFilter: "security-group-rule-id",
  id: (rule) => rule.SecurityGroupRuleId,
  page: (ctx, Filters, NextToken) =>
    ec2(ctx, "DescribeSecurityGroupRules", { Filters, NextToken })
      .then((page) => ({ items: page.SecurityGroupRules, next: page.NextToken })),
});

export const rulesOfGroup: Finder<SecurityGroupRule> = ruleListing.finder("group-id", (rule) => [rule.GroupId]);

const NAMES: Readonly<Record<string, string>> = { "1": "icmp", "6": "tcp", "17": "udp", "58": "icmpv6", "-1": "all" };

function protocolName(protocol: string | number): string {
  const name = String(protocol).toLowerCase();
  return NAMES[name] ?? name;
}

const portNumber = z.int().min(-1).max(65535);

export const ruleShape = {
  protocol: z.union([z.string(), z.int()]).transform(protocolName).refine(
    (name) => Object.values(NAMES).includes(name) || (/^\d+$/.test(name) && Number(name) <= 255),
    'Takes "tcp", "udp", "icmp", "icmpv6", "all" or a protocol\'s number',
  ),
  port: portNumber.optional(),
  fromPort: portNumber.optional().describe("For ICMP: the type."),
  toPort: portNumber.optional().describe("For ICMP: the code."),
  cidr: cidr.optional(),
  // It may be in a peered VPC of another account.
  group: uses("securityGroup", { foreign: true }).optional(),
  prefixList: z.string().regex(/^pl-\w+$/, "Takes the id of a prefix list").optional(),
  self: z.boolean().optional().describe("The members of the group itself."),
  description: z.string().max(255)
    .regex(/^[\w .:/()#,@[\]+=&;{}!$*-]*$/, "Takes ASCII letters, digits, spaces and ._-:/()#,@[]+=&;{}!$*")
    .transform((text) => text || undefined).optional(),
};

type Written = Rule & { readonly port?: number };

export function checkRule(rule: Written, context: z.RefinementCtx): void {
  const complain = (message: string, key?: keyof Written): void =>
    context.addIssue({ code: "custom", message, path: key ? [key] : [] });
  const { protocol, port, fromPort, toPort } = rule;
  if ([rule.cidr, rule.group, rule.prefixList, rule.self].filter(Boolean).length !== 1) {
    complain("A rule takes exactly one of cidr, group, prefixList and self: true");
  }
  const ranged = fromPort !== undefined || toPort !== undefined;
  if (protocol === "tcp" || protocol === "udp") {
    if (port !== undefined ? ranged : fromPort === undefined || toPort === undefined) {
      complain(`A ${protocol} rule takes port, or else fromPort and toPort (0 and 65535 for all)`);
    } else if ((port ?? fromPort!) < 0) complain("Takes a port from 0 to 65535", ranged ? "fromPort" : "port");
    else if (fromPort! > toPort!) complain("Must not be below fromPort", "toPort");
  } else if (protocol.startsWith("icmp")) {
    if (port !== undefined) complain("ICMP has no ports. Give its type as fromPort and its code as toPort", "port");
  } else if (port !== undefined || ranged) {
    complain(`AWS would ignore the ports and open all of protocol "${protocol}". Remove them, or use "tcp" or "udp"`);
  }
}

export function normalRule({ port, ...rule }: Written): Rule {
  const any = String(rule.protocol).startsWith("icmp") ? -1 : undefined;
  return {
    ...rule,
    fromPort: port ?? rule.fromPort ?? any,
    toPort: port ?? rule.toPort ?? any,
    self: rule.self || undefined,
  };
}

/** AWS identifies a rule by these fields. The description is not one of them. */
export function ruleClaim(groupId: unknown, direction: Direction, rule: Rule): Claim {
  const source = rule.self ? groupId : rule.cidr ?? rule.group ?? rule.prefixList;
  return slot("rule", groupId, direction, rule.protocol, rule.fromPort, rule.toPort, source);
}

/** @param namesItself The user wrote the group's own id, and not `self`. */
export function readRule(item: SecurityGroupRule, namesItself: boolean): Rule {
  const protocol = protocolName(item.IpProtocol!);
  const hasPorts = /^(tcp|udp|icmp)/.test(protocol);
  const group = item.ReferencedGroupInfo?.GroupId;
  const self = (group === item.GroupId && !namesItself) || undefined;
  return {
    protocol,
    fromPort: hasPorts ? item.FromPort : undefined,
    toPort: hasPorts ? item.ToPort : undefined,
    cidr: item.CidrIpv4 ?? item.CidrIpv6,
    group: self ? undefined : group,
    prefixList: item.PrefixListId,
    self,
    description: item.Description || undefined,
  };
}

function requestFor(groupId: string, rule: Rule): SecurityGroupRuleRequest {
  return {
    IpProtocol: rule.protocol === "all" ? "-1" : rule.protocol,
    FromPort: rule.fromPort,
    ToPort: rule.toPort,
    [rule.cidr?.includes(":") ? "CidrIpv6" : "CidrIpv4"]: rule.cidr,
    ReferencedGroupId: rule.self ? groupId : rule.group,
    PrefixListId: rule.prefixList,
    Description: rule.description,
  };
}

function permissionFor(groupId: string, rule: Rule): IpPermission {
  const { CidrIpv4, CidrIpv6, ReferencedGroupId, PrefixListId, Description, ...ports } = requestFor(groupId, rule);
  if (CidrIpv4) return { ...ports, IpRanges: [{ CidrIp: CidrIpv4, Description }] };
  if (CidrIpv6) return { ...ports, Ipv6Ranges: [{ CidrIpv6, Description }] };
  if (PrefixListId) return { ...ports, PrefixListIds: [{ PrefixListId, Description }] };
  return { ...ports, UserIdGroupPairs: [{ GroupId: ReferencedGroupId, Description }] };
}

/** Returns the new rules' ids. */
export async function authorize(
  ctx: Ctx,
  GroupId: string,
  direction: Direction,
  rules: readonly Rule[],
  TagSpecifications?: TagSpecification[],
): Promise<string[]> {
  if (rules.length === 0) return [];
  const action = direction === "ingress" ? "AuthorizeSecurityGroupIngress" : "AuthorizeSecurityGroupEgress";
  const IpPermissions = rules.map((rule) => permissionFor(GroupId, rule));
  const { SecurityGroupRules = [] } = await ec2(ctx, action, { GroupId, IpPermissions, TagSpecifications });
  return SecurityGroupRules.map((rule) => rule.SecurityGroupRuleId!);
}

export async function modify(ctx: Ctx, GroupId: string, rules: readonly { id: string; rule: Rule }[]): Promise<void> {
  const SecurityGroupRules = rules.map(({ id, rule }) => ({
    SecurityGroupRuleId: id,
    SecurityGroupRule: requestFor(GroupId, rule),
  }));
  if (rules.length > 0) await ec2(ctx, "ModifySecurityGroupRules", { GroupId, SecurityGroupRules });
}

const REVOKE = { ingress: "RevokeSecurityGroupIngress", egress: "RevokeSecurityGroupEgress" } as const;

/** Revokes by id, since AWS silently ignores a rule that is described slightly wrong. */
export async function revoke(ctx: Ctx, GroupId: string, direction: Direction, ids: readonly string[]): Promise<void> {
  // One missing id fails the whole call, so only a single rule's absence means that all is done.
  const send = ids.length === 1 ? ec2.remove : ec2;
  if (ids.length > 0) await send(ctx, REVOKE[direction], { GroupId, SecurityGroupRuleIds: [...ids] });
}

/** New rules come first, so that traffic which both allow is never cut. Near the quota, old ones are rewritten. */
export async function exchange(
  ctx: Ctx,
  GroupId: string,
  direction: Direction,
  stale: readonly SecurityGroupRule[],
  fresh: readonly Rule[],
): Promise<void> {
  // These were just listed, so "not found" means that the group is new and lagging, not that they are gone.
  const drop = async (items: readonly SecurityGroupRule[]): Promise<void> => {
    const SecurityGroupRuleIds = items.map((item) => item.SecurityGroupRuleId!);
    if (items.length > 0) await ec2(ctx, REVOKE[direction], { GroupId, SecurityGroupRuleIds });
  };
  const fits = (rules: readonly Rule[], canMakeRoom: boolean): Promise<boolean> =>
    authorize(ctx, GroupId, direction, rules).then(
      () => true,
      (error) =>
        canMakeRoom && failedWith(error, /^RulesPerSecurityGroupLimitExceeded/) ? false : Promise.reject(error),
    );
  if (await fits(fresh, stale.length > 0)) return await drop(stale);

  const spare = Map.groupBy(stale, (item) => sourceKind(readRule(item, false)));
  const pairs = fresh.map((rule) => ({ rule, id: spare.get(sourceKind(rule))?.pop()?.SecurityGroupRuleId ?? "" }));
  const extra = pairs.filter(({ id }) => !id).map(({ rule }) => rule);
  const left = [...spare.values()].flat();
  if (!await fits(extra, left.length > 0)) {
    await drop(left.splice(0));
    await authorize(ctx, GroupId, direction, extra);
  }
  await modify(ctx, GroupId, pairs.filter(({ id }) => id));
  await drop(left);
}

/** The kind of source is the one thing that modifying a rule cannot change. */
function sourceKind({ cidr, prefixList }: Rule): string {
  return cidr ? (cidr.includes(":") ? "IPv6" : "IPv4") : prefixList ? "prefix list" : "group";
}

/** A network ACL's entry: as users write it, which is much like a security group's rule, and on the wire. */
import type { NetworkAcl, NetworkAclEntry } from "@aws-sdk/client-ec2";
import { cidr, difference, set, sorted, z } from "davit/provider";
import { failedWith } from "../../core/errors.ts";
import type { Ctx } from "../../core/service.ts";
import { ec2 } from "../service.ts";
import { checkRule, type Direction, normalRule, ruleShape } from "./rules.ts";

export interface Entry {
  readonly ruleNumber: number;
  readonly action: "allow" | "deny";
  readonly protocol: string;
  readonly fromPort?: number;
  readonly toPort?: number;
  readonly cidr: string;
}

/** Higher numbers are AWS's own entries, which deny everything else. */
const LAST_NUMBER = 32766;
const NUMBERS: Readonly<Record<string, string>> = { icmp: "1", tcp: "6", udp: "17", icmpv6: "58", all: "-1" };

const { protocol, port, fromPort, toPort } = ruleShape;

const entry = z.strictObject({
  ruleNumber: z.int().min(1).max(LAST_NUMBER).describe("The lowest that matches decides."),
  action: z.enum(["allow", "deny"]),
  protocol,
  cidr,
  port,
  fromPort,
  toPort,
}).superRefine(checkRule)
  .refine((each) => each.protocol !== "icmpv6" || each.cidr.includes(":"), {
    path: ["cidr"],
    message: "ICMPv6 takes an IPv6 block",
  })
  .transform((each) => normalRule(each) as Entry);

export const entries = set(entry).refine(
  (list) => new Set(list.map(({ ruleNumber }) => ruleNumber)).size === list.length,
  { message: "Two entries have the same ruleNumber. Give each its own", when: ({ issues }) => issues.length === 0 },
);

export function readEntries({ Entries = [] }: NetworkAcl, direction: Direction): Entry[] {
  const own = Entries.filter((each) => each.Egress === (direction === "egress") && each.RuleNumber! <= LAST_NUMBER);
  return sorted(own.map(readEntry));
}

function readEntry({ PortRange, IcmpTypeCode, ...item }: NetworkAclEntry): Entry {
  return {
    ruleNumber: item.RuleNumber!,
    action: item.RuleAction!,
    protocol: protocol.parse(item.Protocol),
    cidr: (item.CidrBlock ?? item.Ipv6CidrBlock)!,
    fromPort: PortRange?.From ?? IcmpTypeCode?.Type,
    toPort: PortRange?.To ?? IcmpTypeCode?.Code,
  };
}

function requestFor({ ruleNumber, action, protocol, fromPort, toPort, cidr }: Entry): NetworkAclEntry & {
  RuleNumber: number;
  RuleAction: Entry["action"];
  Protocol: string;
} {
  return {
    RuleNumber: ruleNumber,
    RuleAction: action,
    Protocol: NUMBERS[protocol] ?? protocol,
    [cidr.includes(":") ? "Ipv6CidrBlock" : "CidrBlock"]: cidr,
    ...protocol.startsWith("icmp")
      ? { IcmpTypeCode: { Type: fromPort, Code: toPort } }
      : fromPort !== undefined && { PortRange: { From: fromPort, To: toPort } },
  };
}

/** New numbers come first and old ones go last, so that an entry which is renumbered is in force throughout. */
export async function writeEntries(
  ctx: Ctx,
  NetworkAclId: string,
  direction: Direction,
  before: readonly Entry[] | undefined,
  after: readonly Entry[],
): Promise<void> {
  const list = { NetworkAclId, Egress: direction === "egress" };
  const numbersOf = (all: readonly Entry[] = []): number[] => all.map(({ ruleNumber }) => ruleNumber);
  const { added: fresh, removed: stale } = difference(numbersOf(before), numbersOf(after));
  const dropOne = (): Promise<unknown> =>
    ec2.remove(ctx, "DeleteNetworkAclEntry", { ...list, RuleNumber: stale.pop()! });
  const add = async (each: Entry): Promise<void> => {
    try {
      await ec2(ctx, "CreateNetworkAclEntry", { ...requestFor(each), ...list });
    } catch (error) {
      // A list that is near its quota has no room for both the old and the new.
      if (!failedWith(error, /^NetworkAclEntryLimitExceeded/) || stale.length === 0) throw error;
      await dropOne();
      await add(each);
    }
  };

  const { added } = difference(before, after);
  for (const each of added.filter(({ ruleNumber }) => fresh.includes(ruleNumber))) await add(each);
  for (const each of added.filter(({ ruleNumber }) => !fresh.includes(ruleNumber))) {
    await ec2(ctx, "ReplaceNetworkAclEntry", { ...requestFor(each), ...list });
  }
  while (stale.length > 0) await dropOne();
}

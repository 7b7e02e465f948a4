import { cidr, DavitError, parseCidr, set, sorted, z } from "davit/provider";
import type { Doc } from "./api/calls.ts";
import { pathOf } from "./api/paths.ts";
import { count, global, globalOutputs, label, networkTags, ports, priority, shortPorts } from "./base/fields.ts";
import { network, networkOrDefault } from "./base/links.ts";
import { defineObject } from "./base/object.ts";

const traffic = z.strictObject({
  protocol: z.string().toLowerCase()
    .regex(/^(tcp|udp|icmp|esp|ah|sctp|ipip|all|\d{1,3})$/, 'Takes a protocol such as "tcp", its number, or "all"'),
  ports: set(ports).default([]).describe("Default: all."),
}).refine(({ protocol, ports }) => ports.length === 0 || /^(tcp|udp|sctp|6|17|132)$/.test(protocol), {
  error: "Only tcp, udp and sctp have ports",
  path: ["ports"],
});

const props = z.strictObject({
  ...global,
  network,
  direction: z.enum(["INGRESS", "EGRESS"]).default("INGRESS"),
  allowed: set(traffic).default([]),
  denied: set(traffic).default([]).describe("Instead of `allowed`."),
  sourceRanges: set(cidr).optional().describe("An ingress rule needs this or another source."),
  sourceTags: set(label).optional(),
  sourceServiceAccounts: set(z.email()).optional(),
  destinationRanges: set(cidr).default([]).describe("Default for an egress rule: everywhere."),
  targetTags: networkTags.describe("With no target, the rule applies to every instance in the network."),
  targetServiceAccounts: set(z.email()).default([]),
  priority,
  disabled: z.boolean().default(false),
  logging: z.boolean().default(false),
})
  .refine((p) => count(p.allowed, p.denied) === 1, "Takes either allowed or denied, with at least one protocol")
  .refine((p): boolean => !lacksSource(p), {
    error: "An ingress rule with no source would hold for the whole internet. Give sourceRanges, sourceTags or " +
      'sourceServiceAccounts; to mean everyone, write sourceRanges: ["0.0.0.0/0"]',
  })
  .refine((p) => p.direction === "INGRESS" || count(p.sourceTags, p.sourceServiceAccounts) === 0, {
    error: "An egress rule picks its instances with targetTags or targetServiceAccounts, not with a source",
  })
  .refine((p) => !count(p.sourceTags, p.targetTags) || !count(p.sourceServiceAccounts, p.targetServiceAccounts), {
    error: "Takes tags or service accounts, not both",
  });

type Traffic = z.output<typeof traffic>;
type Rule = { readonly IPProtocol: string; readonly ports?: readonly string[] };

const LISTS = ["sourceTags", "sourceServiceAccounts", "targetTags", "targetServiceAccounts"] as const;
const RANGES = ["sourceRanges", "destinationRanges"] as const;

interface Firewall extends Doc, Partial<Record<typeof LISTS[number] | typeof RANGES[number], readonly string[]>> {
  readonly network: string;
  readonly direction: "INGRESS" | "EGRESS";
  readonly allowed?: readonly Rule[];
  readonly denied?: readonly Rule[];
  readonly priority: number;
  readonly disabled?: boolean;
  readonly logConfig?: { readonly enable?: boolean };
}

export const firewall = defineObject({
  type: "gcp.firewall",
  description: "A rule that allows or denies traffic to or from a network's instances.",
  collection: "firewalls",
  props,
  outputs: z.object(globalOutputs),
  normalize: {
    network: networkOrDefault,
    // Filled in here so that they count as declared. A source that someone adds is then always drift.
    sourceRanges: (ranges = []) => ranges,
    sourceTags: (tags = []) => tags,
    sourceServiceAccounts: (accounts = []) => accounts,
    destinationRanges: (ranges, { props }) => props.direction === "EGRESS" && !ranges.length ? ["0.0.0.0/0"] : ranges,
  },
  body(props) {
    if (lacksSource(props)) {
      throw new DavitError("Its sources have changed since the plan, and none would be left. Plan again.");
    }
    return {
      ...Object.fromEntries([...LISTS, ...RANGES].map((key) => [key, props[key]])),
      network: props.network,
      direction: props.direction,
      allowed: toRules(props.allowed),
      denied: toRules(props.denied),
      priority: props.priority,
      disabled: props.disabled,
      logConfig: { enable: props.logging },
    };
  },
  view: (doc: Firewall) => ({
    props: {
      ...Object.fromEntries(LISTS.map((key) => [key, sorted(doc[key] ?? [])])),
      ...Object.fromEntries(RANGES.map((key) => [key, sorted(doc[key]?.map(toBlock) ?? [])])),
      network: pathOf(doc.network),
      direction: doc.direction,
      allowed: fromRules(doc.allowed),
      denied: fromRules(doc.denied),
      priority: doc.priority,
      disabled: doc.disabled ?? false,
      logging: doc.logConfig?.enable ?? false,
    },
  }),
  // One request, so that the rule is never half changed, which could be wider than either version.
  patched: ["description", "allowed", "denied", ...LISTS, ...RANGES, "priority", "disabled", "logging"],
  acceptsPatch: (before, after) => count(before.allowed) === count(after.allowed) ? "update" : "replace",
});

/** Google would open such a rule to the whole internet. */
function lacksSource({ direction, sourceRanges, sourceTags, sourceServiceAccounts }: Record<string, unknown>): boolean {
  return direction === "INGRESS" && count(sourceRanges, sourceTags, sourceServiceAccounts) === 0;
}

function toRules(list: readonly Traffic[]): Rule[] {
  return list.map(({ protocol, ports }) => ({ IPProtocol: protocol, ports }));
}

function fromRules(rules: readonly Rule[] = []): Traffic[] {
  return sorted(
    rules.map(({ IPProtocol, ports = [] }) => ({
      protocol: IPProtocol.toLowerCase(),
      ports: sorted(ports.map(shortPorts)),
    })),
  );
}

/** Google also keeps bare addresses. */
function toBlock(range: string): string {
  const block = range.includes("/") ? range : `${range}/${range.includes(":") ? 128 : 32}`;
  return parseCidr(block)?.text ?? range;
}

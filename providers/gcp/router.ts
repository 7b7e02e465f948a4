import { difference, equal, set, slot, sorted, use, z } from "davit/provider";
import type { Doc } from "./api/calls.ts";
import { pathOf } from "./api/paths.ts";
import type { Body } from "./api/transport.ts";
import { label, regional, regionalOutputs } from "./base/fields.ts";
import { linked, network, networkOrDefault, spelling } from "./base/links.ts";
import { defineObject } from "./base/object.ts";
import type { Destination } from "./base/table.ts";

const nat = z.strictObject({
  name: label.default("nat"),
  subnetworks: set(use("gcp.subnetwork", spelling("subnetworks")))
    .min(1, "Takes at least one. To serve all of the region's subnetworks, leave it out").optional()
    .describe("Default: all of the network's in the region."),
  natIps: set(use("gcp.address", spelling("addresses"))).default([])
    .describe("The addresses that traffic leaves from. Default: Google picks them."),
  minPortsPerVm: z.int().min(2).max(65536).default(64),
  logging: z.enum(["ERRORS_ONLY", "TRANSLATIONS_ONLY", "ALL"]).optional(),
});

type Nat = z.output<typeof nat>;

type RouterNat = {
  readonly name: string;
  readonly subnetworks?: readonly { readonly name: string }[];
  readonly natIps?: readonly string[];
  readonly minPortsPerVm?: number;
  readonly logConfig?: { readonly enable?: boolean; readonly filter?: Nat["logging"] };
};

interface Router extends Doc {
  readonly network: string;
  readonly bgp?: { readonly asn?: number };
  readonly nats?: readonly RouterNat[];
}

export const router = defineObject({
  type: "gcp.router",
  description: "A Cloud Router, with the Cloud NAT gateways through which private instances reach the internet.",
  collection: "routers",
  props: z.strictObject({
    ...regional,
    network,
    asn: z.int().min(1).max(2 ** 32 - 2).optional().describe("For BGP. NAT needs none."),
    nats: set(nat).refine(
      (nats) => new Set(nats.map(({ name }) => name)).size === nats.length,
      "Give each its own name",
    )
      .default([]).describe("`[{}]` serves the whole region."),
  }),
  outputs: z.object(regionalOutputs),
  normalize: {
    network: networkOrDefault,
    nats: (nats, holder) =>
      sorted(nats.map((nat) => ({
        ...nat,
        subnetworks: linked("subnetworks")(nat.subnetworks, holder),
        natIps: linked("addresses")(nat.natIps, holder),
      }))),
  },
  claims: ({ network, region, nats }) =>
    nats.flatMap(({ subnetworks = ["all"], natIps }) => [
      ...subnetworks.map((subnetwork) => slot("subnetworks for NAT", network, region, subnetwork)),
      ...natIps.map((address) => slot("public address", address)),
    ]),
  body: ({ network, asn, nats }, { current }: Destination<Router>) => ({
    network,
    bgp: asn === undefined ? undefined : { asn },
    nats: nats.map((nat) => {
      const existing = current?.nats?.find(({ name }) => name === nat.name);
      return existing ? editNat(existing, nat) : toNat(nat);
    }),
  }),
  view: ({ network, bgp, nats = [] }: Router) => ({
    props: { network: pathOf(network), asn: bgp?.asn, nats: sorted(nats.map(fromNat)) },
  }),
  patched: ["description", "asn", "nats"],
  itemKey: "name",
  released: { nats: (nats, ids) => nats.flatMap((nat) => without(nat, ids)) },
});

/** A NAT keeps serving its other subnetworks. It is removed once it has no subnetworks or no addresses left. */
function without(nat: Nat, ids: readonly string[]): Nat[] {
  const subnetworks = nat.subnetworks && difference(ids, nat.subnetworks).added;
  const natIps = difference(ids, nat.natIps).added;
  const isEmptied = subnetworks?.length === 0 || (natIps.length === 0 && nat.natIps.length > 0);
  return isEmptied ? [] : [{ ...nat, subnetworks, natIps }];
}

/** Writes only the fields that change, so that time-outs, rules and each subnetwork's choice of ranges stay. */
function editNat(existing: RouterNat, nat: Nat): Body {
  const before = toNat(fromNat(existing));
  const changes = Object.entries(toNat(nat)).filter(([field, value]) => !equal(value, before[field]));
  const subnetworks = nat.subnetworks?.map((id) =>
    existing.subnetworks?.find(({ name }) => pathOf(name) === id) ?? toSource(id)
  );
  return { ...existing, ...Object.fromEntries(changes), subnetworks };
}

function toSource(subnetwork: string): Body {
  return { name: subnetwork, sourceIpRangesToNat: ["ALL_IP_RANGES"] };
}

function toNat({ name, subnetworks, natIps, minPortsPerVm, logging }: Nat): Body {
  return {
    name,
    natIps,
    minPortsPerVm,
    natIpAllocateOption: natIps.length > 0 ? "MANUAL_ONLY" : "AUTO_ONLY",
    sourceSubnetworkIpRangesToNat: subnetworks ? "LIST_OF_SUBNETWORKS" : "ALL_SUBNETWORKS_ALL_IP_RANGES",
    subnetworks: subnetworks?.map(toSource),
    logConfig: { enable: logging !== undefined, filter: logging ?? "ALL" },
  };
}

function fromNat({ name, subnetworks, natIps = [], minPortsPerVm = 64, logConfig }: RouterNat): Nat {
  return {
    name,
    minPortsPerVm,
    subnetworks: subnetworks && sorted(subnetworks.map(({ name }) => pathOf(name))),
    natIps: sorted(natIps.map(pathOf)),
    logging: logConfig?.enable ? logConfig.filter ?? "ALL" : undefined,
  };
}

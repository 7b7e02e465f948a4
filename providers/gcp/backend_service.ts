import { difference, set, sorted, use, z } from "davit/provider";
import type { Doc } from "./api/calls.ts";
import { linkOf, pathOf } from "./api/paths.ts";
import type { Body } from "./api/transport.ts";
import { loadBalancingScheme, regional, regionalOutputs, seconds } from "./base/fields.ts";
import { linked, spelling } from "./base/links.ts";
import { defineObject } from "./base/object.ts";
import { DRAINING_SECONDS } from "./base/serving.ts";
import type { Destination } from "./base/table.ts";

const props = z.strictObject({
  ...regional,
  loadBalancingScheme,
  protocol: z.enum(["TCP", "UDP", "UNSPECIFIED"]).default("TCP"),
  backends: set(use("gcp.instanceGroup", { ...spelling("instanceGroups"), serves: true })).default([]),
  healthCheck: use("gcp.healthCheck", spelling("healthChecks")),
  sessionAffinity: z.enum(["NONE", "CLIENT_IP", "CLIENT_IP_PROTO", "CLIENT_IP_PORT_PROTO"]).default("NONE"),
  drainingTimeout: seconds.refine((ms) => ms <= 3_600_000, "Takes at most an hour").default(DRAINING_SECONDS * 1000)
    .describe("How long connections to an instance last once it has left its group."),
});

interface BackendService
  extends Doc, Pick<z.output<typeof props>, "loadBalancingScheme" | "protocol" | "sessionAffinity"> {
  readonly backends?: readonly { readonly group: string }[];
  readonly healthChecks?: readonly string[];
  readonly connectionDraining?: { readonly drainingTimeoutSec?: number };
}

export const backendService = defineObject({
  type: "gcp.backendService",
  description: "The instance groups behind a regional passthrough load balancer.",
  collection: "backendServices",
  props,
  outputs: z.object(regionalOutputs),
  normalize: { backends: linked("instanceGroups"), healthCheck: linked("healthChecks") },
  body: (
    { loadBalancingScheme, protocol, sessionAffinity, backends, healthCheck, drainingTimeout },
    { current }: Destination<BackendService>,
  ) => ({
    loadBalancingScheme,
    protocol,
    sessionAffinity,
    backends: backends.map((group) => toBackend(group, current)),
    healthChecks: [healthCheck],
    connectionDraining: { drainingTimeoutSec: drainingTimeout / 1000 },
  }),
  view: ({ loadBalancingScheme, protocol, sessionAffinity, backends = [], ...doc }: BackendService) => ({
    props: {
      loadBalancingScheme,
      protocol,
      sessionAffinity,
      backends: sorted(backends.map(({ group }) => pathOf(group))),
      healthCheck: pathOf(doc.healthChecks?.[0]),
      drainingTimeout: (doc.connectionDraining?.drainingTimeoutSec ?? 0) * 1000,
    },
  }),
  patched: ["description", "backends", "healthCheck", "sessionAffinity", "drainingTimeout"],
  released: { backends: (groups, ids) => difference(ids, groups).added },
});

/** An existing backend keeps its settings. Unlike other fields, `group` must be a full link. */
function toBackend(group: string, current: BackendService | undefined): Body {
  const existing = current?.backends?.find((backend) => pathOf(backend.group) === group);
  return existing ?? { group: linkOf(group), balancingMode: "CONNECTION" };
}

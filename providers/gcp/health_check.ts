import { z } from "davit/provider";
import type { Doc } from "./api/calls.ts";
import { port, regional, regionalOutputs, seconds } from "./base/fields.ts";
import { defineObject } from "./base/object.ts";
import type { Destination } from "./base/table.ts";

const type = z.enum(["TCP", "SSL", "HTTP", "HTTPS", "HTTP2"]);
const threshold = z.int().min(1).max(10).default(2);
const period = seconds.refine((ms) => ms >= 1000 && ms <= 300_000, "Takes 1 to 300 seconds").default(5000);

type Type = z.output<typeof type>;
type Probe = { readonly port?: number; readonly requestPath?: string; readonly proxyHeader?: string };

interface HealthCheck extends Doc, Partial<Record<`${Lowercase<Type>}HealthCheck`, Probe>> {
  readonly type: Type;
  readonly checkIntervalSec: number;
  readonly timeoutSec: number;
  readonly healthyThreshold: number;
  readonly unhealthyThreshold: number;
}

function probeOf(type: Type): `${Lowercase<Type>}HealthCheck` {
  return `${type.toLowerCase() as Lowercase<Type>}HealthCheck`;
}

function isHttp(type: Type): boolean {
  return String(type).startsWith("HTTP");
}

/** The settings without a prop, such as `host`, that a probe of this type has too. */
function carriedOver(current: HealthCheck, type: Type): Probe | undefined {
  const probe = current[probeOf(current.type)];
  return isHttp(current.type) === isHttp(type) ? probe : { proxyHeader: probe?.proxyHeader };
}

export const healthCheck = defineObject({
  type: "gcp.healthCheck",
  description: "How a regional load balancer tells whether an instance can take traffic.",
  collection: "healthChecks",
  props: z.strictObject({
    ...regional,
    type: type.default("TCP"),
    port,
    requestPath: z.string().startsWith("/").optional().describe('For the HTTP types. Default: "/".'),
    checkInterval: period,
    timeout: period,
    healthyThreshold: threshold,
    unhealthyThreshold: threshold,
  })
    .refine((p) => p.requestPath === undefined || isHttp(p.type), 'A requestPath needs a type such as "HTTP"')
    .refine((p) => p.timeout <= p.checkInterval, "The timeout, 5s unless given, cannot be longer than checkInterval"),
  outputs: z.object(regionalOutputs),
  normalize: { requestPath: (path, { props }) => path ?? (isHttp(props.type) ? "/" : undefined) },
  body: (
    { type, port, requestPath, checkInterval, timeout, healthyThreshold, unhealthyThreshold },
    { current }: Destination<HealthCheck>,
  ) => ({
    type,
    healthyThreshold,
    unhealthyThreshold,
    [probeOf(type)]: {
      ...current && carriedOver(current, type),
      port,
      requestPath: isHttp(type) ? requestPath : undefined,
    },
    checkIntervalSec: checkInterval / 1000,
    timeoutSec: timeout / 1000,
  }),
  view: (doc: HealthCheck) => ({
    props: {
      type: doc.type,
      port: doc[probeOf(doc.type)]?.port,
      requestPath: doc[probeOf(doc.type)]?.requestPath ?? (isHttp(doc.type) ? "/" : undefined),
      checkInterval: doc.checkIntervalSec * 1000,
      timeout: doc.timeoutSec * 1000,
      healthyThreshold: doc.healthyThreshold,
      unhealthyThreshold: doc.unhealthyThreshold,
    },
  }),
  patched: [
    "description",
    "type",
    "port",
    "requestPath",
    "checkInterval",
    "timeout",
    "healthyThreshold",
    "unhealthyThreshold",
  ],
});

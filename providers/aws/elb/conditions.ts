/** Which requests a rule takes. */
import type { RuleCondition } from "@aws-sdk/client-elastic-load-balancing-v2";
import { cidr, set, sorted, z } from "davit/provider";

const patterns = set(z.string().min(1).max(128)).min(1);

export const conditions = z.strictObject({
  hosts: patterns.optional(),
  paths: patterns.optional(),
  methods: set(z.string().regex(/^[A-Z_-]{1,40}$/, 'Takes a method in capitals, such as "GET"')).min(1).optional(),
  sourceIps: set(cidr).min(1).optional(),
  headers: z.record(z.string(), patterns).refine((all) => Object.keys(all).length > 0, "Name a header").optional(),
  query: set(z.strictObject({ key: z.string().min(1).optional(), value: z.string().min(1) })).min(1).optional(),
}).refine(
  (all) => Object.values(all).some(Boolean),
  "Takes at least one of hosts, paths, methods, sourceIps, headers, query",
);

type Conditions = z.output<typeof conditions>;

export function conditionsInput(
  { hosts, paths, methods, sourceIps, headers = {}, query }: Conditions,
): RuleCondition[] {
  const pairs = query?.map(({ key, value }) => ({ Key: key, Value: value }));
  return [
    hosts && { Field: "host-header", HostHeaderConfig: { Values: hosts } },
    paths && { Field: "path-pattern", PathPatternConfig: { Values: paths } },
    methods && { Field: "http-request-method", HttpRequestMethodConfig: { Values: methods } },
    sourceIps && { Field: "source-ip", SourceIpConfig: { Values: sourceIps } },
    pairs && { Field: "query-string", QueryStringConfig: { Values: pairs } },
    ...Object.entries(headers).map(([HttpHeaderName, Values]) => ({
      Field: "http-header",
      HttpHeaderConfig: { HttpHeaderName, Values },
    })),
  ].filter((condition) => condition !== undefined);
}

export function readConditions(list: readonly RuleCondition[] = []): Conditions {
  const gather = <T>(valuesOf: (condition: RuleCondition) => T[] | undefined): T[] | undefined => {
    const values = list.flatMap((condition) => valuesOf(condition) ?? []);
    return values.length > 0 ? sorted(values) : undefined;
  };
  const headers = gather(({ HttpHeaderConfig: header }) =>
    header && [[header.HttpHeaderName, sorted(header.Values ?? [])]]
  );
  return {
    hosts: gather((each) => each.HostHeaderConfig?.Values),
    paths: gather((each) => each.PathPatternConfig?.Values),
    methods: gather((each) => each.HttpRequestMethodConfig?.Values),
    sourceIps: gather((each) => each.SourceIpConfig?.Values),
    headers: headers && Object.fromEntries(headers),
    query: gather((each) => each.QueryStringConfig?.Values?.map(({ Key, Value = "" }) => ({ key: Key, value: Value }))),
  };
}

/** Turns the SDK's answers into props. It shares no code with the provider, which is what it checks. */
import type { Aws } from "../../../harness/aws/mod.ts";
import type { Doc } from "../../../harness/gcp/doc.ts";

export type { Doc };
export type Reader = (cloud: Aws, id: string, recorded?: Doc) => Promise<Doc>;

/**
 * The first object of a list, or the object itself, with its fields in camelCase. `VpcId` is also there as `vpc`,
 * `SubnetIds` as `subnets` and `ListenerArn` as `listener`, and `Tags` is a map.
 */
export function fields(answer: object | undefined): Doc {
  const { tags, tagSet, ...rest } = camelCase([answer].flat()[0]) as Doc;
  return { ...rest, tags: pairs(tags ?? tagSet) };
}

function camelCase(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(camelCase);
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([field, item]) => {
      const [key, converted] = [field[0].toLowerCase() + field.slice(1), camelCase(item)];
      return [[key.replace(/(Id|Arn|ARN)(s?)$/, "$2"), converted], [key, converted]];
    }),
  );
}

export function pairs(list: Doc[] = []): Doc {
  return Object.fromEntries(list.map((pair) => [pair.key ?? pair.Key, pair.value ?? pair.Value]));
}

export function pluck(list: Doc[] | undefined, field: string) {
  return list?.flatMap((item) => item[field] ?? []);
}

/** Durations are milliseconds in props. */
export function ms(seconds: string | number | undefined) {
  return seconds === undefined ? undefined : Number(seconds) * 1000;
}

/** AWS puts whatever names no security group in its VPC's default one. */
export async function namedGroups({ ec2 }: Aws, ids: string[] = []) {
  const { SecurityGroups = [] } = await ec2.describeSecurityGroups({ GroupIds: ids });
  return ids.length === 1 && SecurityGroups[0].GroupName === "default" ? [] : ids;
}

const PROTOCOLS: Doc = { "-1": "all", 1: "icmp", 6: "tcp", 17: "udp", 58: "icmpv6" };

export function protocolName(protocol: string): string {
  return PROTOCOLS[protocol] ?? protocol;
}

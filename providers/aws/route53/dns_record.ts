import type { Change, ResourceRecordSet } from "@aws-sdk/client-route-53";
import {
  canonical,
  DavitError,
  defineResource,
  isUnknown,
  type Live,
  shared,
  slot,
  type Subject,
} from "davit/provider";
import { failedWith, isGone } from "../core/errors.ts";
import { provider } from "../core/provider.ts";
import type { Ctx } from "../core/service.ts";
import { declaredTarget, findTarget } from "./alias.ts";
import { changeRecords } from "./changes.ts";
import { isWithin } from "./names.ts";
import {
  type Key,
  keyOf,
  type Outputs,
  outputs,
  type Props,
  props,
  propsOf,
  recordId,
  recordSetOf,
} from "./record_schema.ts";
import { plainValues } from "./values.ts";
import { isBuiltIn, recordsIn } from "./zones.ts";

const ANSWER = ["values", "ttl", "alias", "evaluateTargetHealth", "weight"] as const;
const KIND = ["type", "setIdentifier"] as const;

export const dnsRecord = defineResource({
  type: "aws.dnsRecord",
  description: "The records of one name and type in a hosted zone. Its id is `ZONE/NAME/TYPE[/SET_IDENTIFIER]`.",
  provider,
  spans: ["region"],
  props,
  outputs,
  // The defaults count as declared, so that an alias never inherits the type or the values of what it replaces.
  expand: ({ alias, type = "A", values = [] }) => ({ alias: declaredTarget(alias), type, values }),
  resolve: { alias: { from: ["alias"], run: (ctx, { alias }) => alias && findTarget(ctx, alias) } },
  normalize: {
    name(name, { props: { zoneName, type } }): string {
      if (!zoneName || isUnknown(zoneName)) return name;
      if (!isWithin(name, zoneName)) {
        throw new DavitError(`${name} is not in the zone ${zoneName}. Give the full name, which ends in ${zoneName}.`);
      }
      if (name === zoneName && type === "CNAME") throw new DavitError("A zone's own name takes no CNAME. Use `alias`.");
      return name;
    },
    values: (values, { props }) => isUnknown(props.type) ? values : plainValues(props.type, values),
  },
  claims: ({ zone, name, type, setIdentifier }) => [
    { ...slot("DNS name and type", zone, name, type, setIdentifier), seized: true },
    shared(type === "CNAME", slot("DNS name, which a CNAME shares with no other type", zone, name)),
    shared(!setIdentifier, slot("DNS name and type, where all records have a weight or none has", zone, name, type)),
  ],
  // A renamed resource takes the record over. Resolvers would remember even a moment without it for many minutes.
  footprint: { isNear: ({ name }, other) => name === other.name, of: (_, { props }) => ({ record: recordId(props) }) },
  read: (ctx, subjects) => Promise.all(subjects.map((subject) => view(ctx, subject).catch((error: Error) => error))),
  locate: async (ctx, key) => await recordAt(ctx, key) && recordId(key),
  childrenOf: {
    async zone(ctx, zone) {
      const records = await recordsIn(ctx, zone);
      return [...records.values()].flat().filter((set) => !isBuiltIn(set, records))
        .map((set) => recordId(propsOf(zone, set)));
    },
  },
  async create(ctx, { props }) {
    if (ctx.takesOver) await write(ctx, { id: recordId(props), props });
    else await send(ctx, props.zone, [{ Action: "CREATE", ResourceRecordSet: recordSetOf(props) }]);
    return { id: recordId(props), outputs: { name: props.name } };
  },
  sets: [...ANSWER, ...KIND],
  // Whichever runs first writes the whole record. There are two so that an unknown answer never plans a replacement.
  handlers: {
    answer: { keys: ANSWER, run: write },
    kind: {
      keys: KIND,
      after: ["answer"],
      affects: ["id"],
      accepts: (before, after) => excludes(before, after) ? "update" : "replace",
      run: write,
    },
  },
  async delete(ctx, { id }) {
    const key = keyOf(id);
    const records = await recordsIn(ctx, key.zone);
    const live = records.get(key.name)?.find((set) => isAt(key, set));
    if (!live || isBuiltIn(live, records)) return;
    await changeRecords(ctx, key.zone, [{ Action: "DELETE", ResourceRecordSet: live }]).catch((error) => {
      if (!isGone(error) && !failedWith(error, /^InvalidChangeBatch.*was not found/)) throw error;
    });
  },
});

function isAt(key: Key, { Type, SetIdentifier }: ResourceRecordSet): boolean {
  return Type === key.type && SetIdentifier === key.setIdentifier;
}

/** Whether two records of one name cannot coexist. If so, one replaces the other in a single batch. */
function excludes(a: Partial<Key>, b: Partial<Key>): boolean {
  return a.type === b.type ? !a.setIdentifier !== !b.setIdentifier : a.type === "CNAME" || b.type === "CNAME";
}

async function recordAt(ctx: Ctx, key: Key): Promise<ResourceRecordSet | undefined> {
  return (await recordsIn(ctx, key.zone)).get(key.name)?.find((set) => isAt(key, set));
}

async function view(ctx: Ctx, subject: Subject<Props, Outputs>): Promise<Live<Props, Outputs> | undefined> {
  const key = keyOf(subject.id);
  const named = (await recordsIn(ctx, key.zone)).get(key.name) ?? [];
  // After an interrupted change, a record that could not coexist with the old one must be its new form.
  const successors = subject.isMidUpdate ? named.filter((set) => excludes(key, propsOf(key.zone, set))) : [];
  const set = named.find((each) => isAt(key, each)) ?? (successors.length === 1 ? successors[0] : undefined);
  if (!set) return undefined;
  const props = propsOf(key.zone, set);
  const isOtherRouting = set.SetIdentifier !== undefined && set.Weight === undefined;
  return {
    id: recordId(props),
    props,
    outputs: { name: props.name },
    broken: isOtherRouting ? "It is routed by something other than weight." : undefined,
  };
}

async function write(ctx: Ctx, { id, props }: { id: string; props: Props }): Promise<{ id: string }> {
  const live = await recordAt(ctx, keyOf(id));
  const wanted = recordSetOf(props);
  if (live && canonical(recordSetOf({ ...props, ...propsOf(props.zone, live) })) === canonical(wanted)) return { id };
  // A health check has no prop, so one that was attached by hand stays.
  const ResourceRecordSet = { ...wanted, HealthCheckId: live?.HealthCheckId };
  const changes: Change[] = live && isAt(props, live) ? [{ Action: "UPSERT", ResourceRecordSet }] : [
    ...live ? [{ Action: "DELETE" as const, ResourceRecordSet: live }] : [],
    { Action: "CREATE", ResourceRecordSet },
  ];
  await send(ctx, props.zone, changes);
  return { id: recordId(props) };
}

async function send(ctx: Ctx, zone: string, changes: readonly Change[]): Promise<void> {
  await (await changeRecords(ctx, zone, changes)).synced();
}

import type { Parameter } from "@aws-sdk/client-rds";
import { allPages, chunks, derived, echo, z } from "davit/provider";
import type { Ctx } from "../core/service.ts";
import { creationTags } from "../core/tagged.ts";
import { tagChanges, tagList, tags } from "../core/tags.ts";
import { parameterGroups } from "./catalogs.ts";
import { description } from "./db_subnet_group.ts";
import { defineRds, name, nameFor } from "./define.ts";
import { rds } from "./service.ts";

type Values = Record<string, string>;

const MOST_A_CALL = 20;
const BUSY = { on: /^InvalidDBParameterGroupState/, minutes: 5, why: "the parameter group to be free" };

const value = z.union([
  z.string(),
  z.number().transform(String),
  z.boolean().transform((on): string => on ? "1" : "0"),
], "Takes a string, a number or a boolean");

export const dbParameterGroup = defineRds({
  type: "aws.dbParameterGroup",
  description: "Settings of a database engine. Its id is its name.",
  catalog: parameterGroups,
  props: z.strictObject({
    name,
    family: z.string().min(1).describe('Such as "postgres16" or "mysql8.0".'),
    description,
    parameters: z.record(z.string(), value).default({}).describe(
      "One that is removed goes back to its default. A static one restarts the databases that take this resource.",
    ),
    staticParameters: derived(z.record(z.string(), z.string())),
    tags,
  }),
  outputs: z.object({
    name: echo(z.string()),
    arn: z.string(),
    staticParameters: echo(z.record(z.string(), z.string())).describe("Those that take effect only at a restart.").meta(
      { internal: true },
    ),
  }),
  resolve: {
    staticParameters: {
      from: ["family", "parameters"],
      once: true,
      async run(ctx, { family, parameters }) {
        const entries = Object.entries(parameters);
        const fixed = entries.length > 0 ? await staticNames(ctx, family) : new Set();
        return Object.fromEntries(entries.filter(([key]) => fixed.has(key)));
      },
    },
  },
  async view(item, { id, props, wants }, ctx) {
    return {
      props: {
        family: item.DBParameterGroupFamily,
        description: item.Description,
        ...wants("parameters") && { parameters: await readParameters(ctx, id, Object.keys(props.parameters ?? {})) },
      },
      outputs: { staticParameters: props.staticParameters },
    };
  },
  async create(ctx, intent) {
    await rds(ctx, "CreateDBParameterGroup", {
      DBParameterGroupName: nameFor(intent),
      DBParameterGroupFamily: intent.props.family,
      Description: intent.props.description,
      Tags: tagList(creationTags(ctx, intent)),
    });
    return { id: nameFor(intent) };
  },
  handlers: {
    parameters: {
      keys: ["parameters", "staticParameters"],
      affects: ["staticParameters"],
      async run(ctx, { id: DBParameterGroupName, before, props }) {
        const { set, removed } = tagChanges(before.parameters, props.parameters);
        const fixed = await staticNames(ctx, props.family);
        const batches = (names: string[]): Parameter[][] =>
          chunks(
            names.map((key) => ({
              ParameterName: key,
              ParameterValue: set[key],
              ApplyMethod: fixed.has(key) ? "pending-reboot" : "immediate",
            })),
            MOST_A_CALL,
          );
        for (const Parameters of batches(removed)) {
          const input = { DBParameterGroupName, Parameters, ResetAllParameters: false };
          await rds(ctx, "ResetDBParameterGroup", input, { retry: BUSY });
        }
        for (const Parameters of batches(Object.keys(set))) {
          await rds(ctx, "ModifyDBParameterGroup", { DBParameterGroupName, Parameters }, { retry: BUSY });
        }
        return { outputs: { staticParameters: props.staticParameters } };
      },
    },
  },
  delete: async (ctx, { id }) =>
    void await rds.remove(ctx, "DeleteDBParameterGroup", { DBParameterGroupName: id }, { retry: BUSY }),
});

async function staticNames(ctx: Ctx, DBParameterGroupFamily: string): Promise<Set<string>> {
  const all = await ctx.shared(`rds defaults ${DBParameterGroupFamily}`, () =>
    allPages(async (Marker) => {
      const { EngineDefaults } = await rds(ctx, "DescribeEngineDefaultParameters", { DBParameterGroupFamily, Marker });
      return { items: EngineDefaults?.Parameters, next: EngineDefaults?.Marker };
    }));
  return new Set(all.filter(({ ApplyType }) => ApplyType === "static").map(({ ParameterName }) => ParameterName!));
}

/** A parameter that is set to its default is not listed under the source "user", only in the full list. */
async function readParameters(ctx: Ctx, DBParameterGroupName: string, declared: string[]): Promise<Values> {
  async function read(Source?: "user"): Promise<Values> {
    const found = await allPages(async (Marker) => {
      const page = await rds(ctx, "DescribeDBParameters", { DBParameterGroupName, Source, Marker });
      return { items: page.Parameters, next: page.Marker };
    });
    return Object.fromEntries(
      found.filter((each) => each.ParameterValue !== undefined && (Source || declared.includes(each.ParameterName!)))
        .map((each) => [each.ParameterName, each.ParameterValue]),
    );
  }
  const changed = await read("user");
  return declared.every((key) => key in changed) ? changed : { ...await read(), ...changed };
}

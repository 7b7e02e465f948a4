import { slot, type Trade, z } from "davit/provider";
import { inside } from "../core/links.ts";
import type { Ctx } from "../core/service.ts";
import { tags } from "../core/tags.ts";
import {
  ACTION_KEYS,
  actionShape,
  actionsInput,
  changedActions,
  checkAction,
  GROUP_STILL_TAKEN,
  groupClaims,
  readActions,
} from "./actions.ts";
import { balancerOf, listenerOf, rules } from "./catalog.ts";
import { conditions, conditionsInput, readConditions } from "./conditions.ts";
import { defineElb, markedTags } from "./define.ts";
import { elb } from "./service.ts";

const LAST_PRIORITY = 50_000;

export const listenerRule = defineElb({
  type: "aws.listenerRule",
  description: "What an HTTP or HTTPS listener does with some of its requests. Its id is its ARN.",
  catalog: rules,
  props: z.strictObject({
    listener: inside("listener", { vanishes: true, startsEmpty: true }),
    priority: z.int().min(1).max(LAST_PRIORITY).describe("The lowest is tried first."),
    conditions: conditions.describe("Each must match, by any one of its values. `*` and `?` are wildcards."),
    ...actionShape,
    tags,
  }).superRefine(checkAction),
  outputs: z.object({ arn: z.string() }),
  claims(p, { lookup }) {
    const balancer = typeof p.listener === "string" ? balancerOf(p.listener) : lookup(p.listener)?.loadBalancer;
    return [slot("priority", p.listener, p.priority), ...balancer ? groupClaims(balancer, p) : []];
  },
  locate: (ctx, p) => rules.locate(ctx, ({ Priority }) => Number(Priority) === p.priority, p.listener),
  // The default rule is its listener's action.
  view: (item, { id, props }) =>
    item.IsDefault ? undefined : {
      props: {
        listener: listenerOf(id),
        priority: Number(item.Priority),
        conditions: readConditions(item.Conditions),
        ...readActions(item.Actions, props),
      },
    },
  async create(ctx, intent) {
    const { props } = intent;
    const { Rules } = await elb(ctx, "CreateRule", {
      ListenerArn: props.listener,
      Priority: props.priority,
      Conditions: conditionsInput(props.conditions),
      Actions: actionsInput(props),
      Tags: markedTags(ctx, intent),
    }, { retry: GROUP_STILL_TAKEN });
    const arn = Rules![0].RuleArn!;
    return { id: arn, outputs: { arn } };
  },
  sets: ["priority", "conditions", ...ACTION_KEYS],
  handlers: {
    rule: {
      keys: ["conditions", ...ACTION_KEYS],
      async run(ctx, update) {
        const { id, props, changed } = update;
        const Conditions = changed("conditions") ? conditionsInput(props.conditions) : undefined;
        const Actions = await changedActions(update, async () => (await rules.get(ctx, id))?.Actions);
        if (Conditions || Actions) {
          await elb(ctx, "ModifyRule", { RuleArn: id, Conditions, Actions }, { retry: GROUP_STILL_TAKEN });
        }
      },
    },
    priority: {
      keys: ["priority"],
      run: async (ctx, { id, props }) =>
        void await elb(ctx, "SetRulePriorities", { RulePriorities: [{ RuleArn: id, Priority: props.priority }] }),
    },
  },
  release: { priority: (ctx, { id }, _ids, trade) => tradePriority(ctx, id, trade!) },
  delete: async (ctx, { id }) => void await elb.remove(ctx, "DeleteRule", { RuleArn: id }),
});

/**
 * Swaps priorities with the partner that has the wanted one, in one call, so that both rules always apply. Failing
 * that, it moves to the next free priority.
 */
async function tradePriority(ctx: Ctx, id: string, { wanted, partners }: Trade<number>): Promise<void> {
  const all = await rules.list(ctx, listenerOf(id));
  const holders = new Map(all.map(({ Priority, RuleArn }) => [Number(Priority), RuleArn!]));
  const own = Number(all.find(({ RuleArn }) => RuleArn === id)?.Priority);
  if (own === wanted) return;
  const partner = partners.find((each) => each === holders.get(wanted));
  let free = own;
  while (holders.has(free)) free = free % LAST_PRIORITY + 1;
  const RulePriorities = partner
    ? [{ RuleArn: id, Priority: wanted }, { RuleArn: partner, Priority: own }]
    : [{ RuleArn: id, Priority: free }];
  await elb(ctx, "SetRulePriorities", { RulePriorities });
}

/** Reading the objects of Elastic Load Balancing, which has no filters. */
import type { Listener, LoadBalancer, Rule, TargetGroup } from "@aws-sdk/client-elastic-load-balancing-v2";
import { allPages } from "davit/provider";
import { oncePerKey } from "../core/calls.ts";
import { isGone } from "../core/errors.ts";
import { type Ctx, impatient } from "../core/service.ts";
import { elb } from "./service.ts";

interface CatalogSpec<Item> {
  readonly kind: string;
  /** One page of the objects in a parent, or in the region for a kind that has no parent. */
  page(ctx: Ctx, parent: string, marker: string | undefined): Promise<{ items?: Item[]; next?: string }>;
  arn(item: Item): string | undefined;
  parentOf?(arn: string): string;
  /** The ARNs of all its possible parents. */
  parents?(ctx: Ctx): Promise<string[]>;
}

/** One Describe call. It always lists everything, since one missing ARN would fail a call that names it. */
export class Catalog<Item> {
  /** All that a parent holds. Questions that are asked together share their calls. */
  readonly list: (ctx: Ctx, parent: string) => Promise<Item[]>;

  constructor(readonly spec: CatalogSpec<Item>) {
    this.list = perParent((ctx, parent) => allPages((marker) => spec.page(ctx, parent, marker)));
  }

  async get(ctx: Ctx, arn: string): Promise<Item | undefined> {
    return (await this.#held(ctx, this.spec.parentOf?.(arn) ?? REGION)).find((item) => this.spec.arn(item) === arn);
  }

  /** The ARN of every object in the region. */
  async arns(ctx: Ctx): Promise<string[]> {
    const parents = await this.spec.parents?.(ctx) ?? [REGION];
    const items = await Promise.all(parents.map((parent) => this.#held(ctx, parent)));
    // A listener's default rule is a part of the listener, and takes no tags.
    return items.flat().filter((item) => !(item as Rule).IsDefault).map((item) => this.spec.arn(item)!);
  }

  /** Like `list`, but once for a whole refresh. */
  #held(ctx: Ctx, parent: string): Promise<Item[]> {
    return ctx.refreshing
      ? ctx.shared(`${this.spec.kind} in ${parent}`, () => this.list(ctx, parent))
      : this.list(ctx, parent);
  }

  /** The ARN of the object that passes the test. */
  async locate(ctx: Ctx, test: (item: Item) => boolean, parent = REGION): Promise<string | undefined> {
    const item = (await this.list(ctx, parent)).find(test);
    return item && this.spec.arn(item);
  }
}

/** Lists each parent once for all who ask at the same time. A parent that is gone holds nothing. */
export function perParent<Item>(
  list: (ctx: Ctx, parent: string) => Promise<Item[]>,
): (ctx: Ctx, parent: string) => Promise<Item[]> {
  return oncePerKey((ctx, parent) =>
    list(impatient(ctx), parent).catch((error) => isGone(error) ? [] : Promise.reject(error))
  );
}

const REGION = "";
const PageSize = 400;

/** A child's ARN is its parent's, with another kind and one more segment. */
const parentArn = (kind: string) => (arn: string): string => arn.replace(/:[a-z-]+(\/.+)\/[^/]+$/, `:${kind}$1`);

export const balancerOf: (listener: string) => string = parentArn("loadbalancer");
export const listenerOf: (rule: string) => string = parentArn("listener");

export const balancers: Catalog<LoadBalancer> = new Catalog({
  kind: "load balancers",
  arn: (balancer) => balancer.LoadBalancerArn,
  page: (ctx, _, Marker) =>
    elb(ctx, "DescribeLoadBalancers", { Marker, PageSize })
      .then((page) => ({ items: page.LoadBalancers, next: page.NextMarker })),
});

export const targetGroups: Catalog<TargetGroup> = new Catalog({
  kind: "target groups",
  arn: (group) => group.TargetGroupArn,
  page: (ctx, _, Marker) =>
    elb(ctx, "DescribeTargetGroups", { Marker, PageSize })
      .then((page) => ({ items: page.TargetGroups, next: page.NextMarker })),
});

export const listeners: Catalog<Listener> = new Catalog({
  kind: "listeners",
  arn: (listener) => listener.ListenerArn,
  parentOf: balancerOf,
  parents: (ctx) => balancers.arns(ctx),
  page: (ctx, LoadBalancerArn, Marker) =>
    elb(ctx, "DescribeListeners", { LoadBalancerArn, Marker, PageSize })
      .then((page) => ({ items: page.Listeners, next: page.NextMarker })),
});

export const rules: Catalog<Rule> = new Catalog({
  kind: "listener rules",
  arn: (rule) => rule.RuleArn,
  parentOf: listenerOf,
  // Only the listeners of application balancers have rules.
  parents: async (ctx) => (await listeners.arns(ctx)).filter((arn) => arn.includes(":listener/app/")),
  page: (ctx, ListenerArn, Marker) =>
    elb(ctx, "DescribeRules", { ListenerArn, Marker, PageSize })
      .then((page) => ({ items: page.Rules, next: page.NextMarker })),
});

/** If the list lacks the group, asking by ARN either waits for it or fails with its name. */
export async function existingGroup(ctx: Ctx, arn: string): Promise<TargetGroup> {
  return await targetGroups.get(ctx, arn) ??
    (await elb(ctx, "DescribeTargetGroups", { TargetGroupArns: [arn] })).TargetGroups![0];
}

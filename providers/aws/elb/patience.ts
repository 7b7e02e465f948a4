/** Errors of Elastic Load Balancing that go away by themselves. */
import type { Patience } from "../core/errors.ts";
import type { Ctx } from "../core/service.ts";

/** ELB calls an EC2 id that it cannot see yet invalid. That is retried only if the id is new. */
export function whileNew(ctx: Ctx, ids: readonly string[], on: RegExp): Patience[] {
  const id = ids.find(ctx.isFresh);
  return id ? [{ on, minutes: 2, why: `${id} to become visible` }] : [];
}

export const GROUP_STILL_TAKEN: Patience = {
  on: /^TargetGroupAssociationLimit/,
  minutes: 2,
  why: "another load balancer to let go of the target group",
};

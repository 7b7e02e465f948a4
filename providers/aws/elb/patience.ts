/** Refusals of Elastic Load Balancing that pass by themselves. */
import type { Patience } from "../core/errors.ts";
import type { Ctx } from "../core/service.ts";

/** It calls an object of EC2 that it cannot see yet invalid. For one that is not new, that is the last word. */
export function whileNew(ctx: Ctx, ids: readonly string[], on: RegExp): Patience[] {
  const id = ids.find(ctx.isFresh);
  return id ? [{ on, minutes: 2, why: `${id} to become visible` }] : [];
}

export const GROUP_STILL_TAKEN: Patience = {
  on: /^TargetGroupAssociationLimit/,
  minutes: 2,
  why: "another load balancer to let go of the target group",
};

/** How a target group sends a client to the same target again. */
import { z } from "davit/provider";
import { SECOND, seconds, WEEK_IN_SECONDS } from "../core/schemas.ts";
import type { Attribute } from "./attributes.ts";

const duration = seconds(1, WEEK_IN_SECONDS).default(24 * 3600 * SECOND);

export const stickiness = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal("lb_cookie"), duration }),
  z.strictObject({ type: z.literal("app_cookie"), cookieName: z.string().min(1), duration }),
  z.strictObject({ type: z.literal("source_ip") }),
]);

const ENABLED = "stickiness.enabled";
const TYPE = "stickiness.type";
const COOKIE = "stickiness.app_cookie.cookie_name";
const durationKey = (type: string): string => `stickiness.${type}.duration_seconds`;

export const stickinessAttribute: Attribute<z.output<typeof stickiness> | undefined, unknown> = {
  keys: [ENABLED, TYPE, COOKIE, durationKey("lb_cookie"), durationKey("app_cookie")],
  write: (value) => ({
    [ENABLED]: String(value !== undefined),
    ...value && { [TYPE]: value.type },
    ...value && value.type !== "source_ip" && { [durationKey(value.type)]: String(value.duration / SECOND) },
    ...value?.type === "app_cookie" && { [COOKIE]: value.cookieName },
  }),
  read(all) {
    if (all[ENABLED] !== "true") return undefined;
    const type = all[TYPE];
    const duration = Number(all[durationKey(type)]) * SECOND;
    if (type === "app_cookie") return { type, cookieName: all[COOKIE], duration };
    return type === "lb_cookie" ? { type, duration } : { type: "source_ip" };
  },
};

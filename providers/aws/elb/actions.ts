/** What a listener or a rule does with a request. Each kind of action is a prop, and exactly one is set. */
import type { Action, RedirectActionConfig } from "@aws-sdk/client-elastic-load-balancing-v2";
import { type Claim, DavitError, set, shared, slot, sorted, type Update, z } from "davit/provider";
import type { Patience } from "../core/errors.ts";
import { uses } from "../core/links.ts";
import { report, SECOND, seconds, WEEK_IN_SECONDS } from "../core/schemas.ts";
import { port } from "./values.ts";

const forward = z.strictObject({
  targetGroups: set(z.strictObject({ targetGroup: uses("targetGroup"), weight: z.int().min(0).max(999).default(1) }))
    .min(1).max(5),
  stickiness: seconds(1, WEEK_IN_SECONDS).optional().describe("How long a client stays with its group."),
});

/** AWS's placeholders for "as in the request", which it returns for each part that was left out. */
const KEPT = { protocol: "#{protocol}", port: "#{port}", host: "#{host}", path: "/#{path}", query: "#{query}" };

const redirect = z.strictObject({
  protocol: z.enum(["HTTP", "HTTPS"]).optional(),
  port: port.optional(),
  host: z.string().min(1).optional(),
  path: z.string().startsWith("/").optional(),
  query: z.string().optional(),
  status: z.literal([301, 302]).default(301),
}).overwrite(withoutKept).refine(
  ({ protocol, port, host, path }) => protocol ?? port ?? host ?? path,
  "It would loop. Change the protocol, the port, the host or the path",
);

const fixedResponse = z.strictObject({
  status: z.int().refine((status) => /^[245]\d\d$/.test(String(status)), "Takes a status of 2XX, 4XX or 5XX"),
  contentType: z.enum(["text/plain", "text/css", "text/html", "application/javascript", "application/json"])
    .default("text/plain"),
  body: z.string().max(1024).default(""),
});

export const actionShape = {
  targetGroup: uses("targetGroup").optional().describe("Forwards everything to this group."),
  forward: forward.optional().describe("Shares the traffic among several groups, by weight."),
  redirect: redirect.optional().describe("The parts of the URL that are left out stay as in the request."),
  fixedResponse: fixedResponse.optional(),
};

export type ActionProps = z.output<z.ZodObject<typeof actionShape>>;

export const ACTION_KEYS = ["targetGroup", "forward", "redirect", "fixedResponse"] as const;

export function checkAction(props: ActionProps, ctx: z.RefinementCtx<ActionProps>): void {
  const given = ACTION_KEYS.filter((key) => props[key] !== undefined);
  report(ctx, [[given.length !== 1, given[1] ?? "targetGroup", `Takes exactly one of ${ACTION_KEYS.join(", ")}`]]);
}

/** A target group serves one balancer, through any number of its listeners and rules. */
export function groupClaims(balancer: unknown, { targetGroup, forward }: ActionProps): Claim[] {
  const groups = [...targetGroup ? [targetGroup] : [], ...forward?.targetGroups?.map((each) => each.targetGroup) ?? []];
  return groups.map((group) => shared(balancer, slot("target group, which serves one balancer only", group)));
}

export function actionsInput({ targetGroup, forward, redirect, fixedResponse }: ActionProps): Action[] {
  if (redirect) return [{ Type: "redirect", RedirectConfig: redirectInput(redirect) }];
  if (fixedResponse) {
    const { status, contentType: ContentType, body } = fixedResponse;
    const config = { StatusCode: String(status), ContentType, MessageBody: body || undefined };
    return [{ Type: "fixed-response", FixedResponseConfig: config }];
  }
  if (!forward) return [{ Type: "forward", TargetGroupArn: targetGroup }];
  const { targetGroups, stickiness } = forward;
  return [{
    Type: "forward",
    ForwardConfig: {
      TargetGroups: targetGroups.map(({ targetGroup, weight }) => ({ TargetGroupArn: targetGroup, Weight: weight })),
      TargetGroupStickinessConfig: { Enabled: Boolean(stickiness), DurationSeconds: stickiness && stickiness / SECOND },
    },
  }];
}

/** The actions that an update must send, if any. `current` reads those that AWS has. */
export async function changedActions(
  { props, changed }: Update<ActionProps, unknown>,
  current: () => Promise<Action[] | undefined>,
): Promise<Action[] | undefined> {
  // The props also hold any unmanaged action that someone else set, so take the one that changed.
  const key = ACTION_KEYS.find((each) => changed(each) && props[each] !== undefined);
  if (!key) return undefined;
  const guard = (await current())?.find((action) => !isFinal(action));
  if (guard) {
    throw new DavitError(`Changing its action would drop its "${guard.Type}" step. Make this change outside Davit.`);
  }
  return actionsInput({ [key]: props[key] });
}

/** @param declared AWS returns a single target group in both forms, so the one that the user wrote is kept. */
export function readActions(actions: readonly Action[] = [], declared: ActionProps): ActionProps {
  const action = actions.find(isFinal);
  const none = Object.fromEntries(ACTION_KEYS.map((key) => [key, undefined]));
  if (action?.Type === "redirect") return { ...none, redirect: readRedirect(action.RedirectConfig!) };
  if (action?.Type === "fixed-response") {
    const { StatusCode, ContentType = "text/plain", MessageBody: body = "" } = action.FixedResponseConfig!;
    return { ...none, fixedResponse: { status: Number(StatusCode), contentType: ContentType as "text/plain", body } };
  }
  const { TargetGroups = [{ TargetGroupArn: action?.TargetGroupArn }], TargetGroupStickinessConfig: sticky } =
    action?.ForwardConfig ?? {};
  if (TargetGroups.length === 1 && !declared.forward) return { ...none, targetGroup: TargetGroups[0].TargetGroupArn };
  const targetGroups = TargetGroups.map((each) => ({ targetGroup: each.TargetGroupArn!, weight: each.Weight ?? 1 }));
  const stickiness = sticky?.Enabled ? sticky.DurationSeconds! * SECOND : undefined;
  return { ...none, forward: { targetGroups: sorted(targetGroups), stickiness } };
}

/** The other actions authenticate, and hand the request on. */
function isFinal({ Type }: Action): boolean {
  return Type === "forward" || Type === "redirect" || Type === "fixed-response";
}

type Redirect = z.output<typeof redirect>;

function withoutKept<T extends object>(parts: T): T {
  const isKept = ([key, value]: [string, unknown]): boolean => KEPT[key as keyof typeof KEPT] === value;
  return Object.fromEntries(Object.entries(parts).filter((entry) => !isKept(entry))) as T;
}

function redirectInput(redirect: Redirect): RedirectActionConfig {
  return {
    Protocol: redirect.protocol ?? KEPT.protocol,
    Port: String(redirect.port ?? KEPT.port),
    Host: redirect.host ?? KEPT.host,
    Path: redirect.path ?? KEPT.path,
    Query: redirect.query ?? KEPT.query,
    StatusCode: `HTTP_${redirect.status}`,
  };
}

function readRedirect({ Protocol, Port, Host, Path, Query = "", StatusCode }: RedirectActionConfig): Redirect {
  return withoutKept({
    protocol: Protocol as Redirect["protocol"],
    port: Number(Port) || undefined,
    host: Host,
    path: Path,
    query: Query,
    status: StatusCode === "HTTP_302" ? 302 : 301,
  });
}

export const GROUP_STILL_TAKEN: Patience = {
  on: /^TargetGroupAssociationLimit/,
  minutes: 2,
  why: "another load balancer to let go of the target group",
};

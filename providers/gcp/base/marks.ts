/** The ownership mark of Compute objects, in labels or in the description. */
import { asLabel, DavitError, type Mark } from "davit/provider";
import { amend, type Ctx, type Doc, need } from "../api/calls.ts";
import { isReservedLabel } from "./fields.ts";

type Labels = Readonly<Record<string, string>>;

/** What tells one object's mark from another's. */
export type MarkedObject = Pick<Mark, "address" | "token">;

/** `[davit OWNER TOKEN STATE ADDRESS]`. Marks that 0.1.0 wrote end after the token. */
const IN_DESCRIPTION = / ?\[davit (\S+) ([0-9a-f-]{36})(?: (\S+) (\S+))?\]$/;

export function markLabels(ctx: Ctx, object: MarkedObject): Labels {
  const { owner, token, state, address } = ctx.markFor(object);
  return {
    "davit-owner": asLabel(owner),
    "davit-token": token,
    "davit-state": state,
    "davit-address": asLabel(address),
  };
}

export function markDescription(ctx: Ctx, object: MarkedObject, description: string): string {
  return `${description}${description && " "}[davit ${Object.values(markLabels(ctx, object)).join(" ")}]`;
}

export function markOn({ labels = {}, description = "" }: Doc): Partial<Mark> {
  const [owner, token, state, address] = IN_DESCRIPTION.exec(description)?.slice(1) ??
    ["owner", "token", "state", "address"].map((field) => labels[`davit-${field}`]);
  return { owner, token, state, address };
}

type Recorded = { readonly id: string; readonly outputs: { readonly uid?: unknown } };

/** Whether our object was deleted, and someone has made another with the same name. */
export function isNamesake(doc: Doc, { outputs: { uid } }: Recorded): boolean {
  return uid !== undefined && uid !== doc.id;
}

export async function ensureSame(ctx: Ctx, subject: Recorded): Promise<void> {
  if (!isNamesake(await need(ctx, subject.id), subject)) return;
  throw new DavitError(`${subject.id} was deleted, and another object has taken its name. Plan again.`);
}

export function userDescription({ description = "" }: Doc): string {
  return description.replace(IN_DESCRIPTION, "");
}

export function userLabels({ labels = {} }: Doc): Labels {
  return Object.fromEntries(Object.entries(labels).filter(([key]) => !isReservedLabel(key)));
}

/** Sets a mark, and the labels that `edit` makes of the user's. Google's own labels stay. */
export function setLabels(
  ctx: Ctx,
  id: string,
  mark: Labels,
  edit: (labels: Labels) => Labels | undefined = (labels) => labels,
): Promise<void> {
  return amend(ctx, id, "setLabels", (doc) => {
    const reserved = Object.fromEntries(Object.entries(doc.labels ?? {}).filter(([key]) => isReservedLabel(key)));
    return {
      body: { labels: { ...reserved, ...edit(userLabels(doc)), ...mark }, labelFingerprint: doc.labelFingerprint },
    };
  });
}

/** The mark that says which deployment made an object, and under which intent. */
import { createHash } from "node:crypto";
import { DavitError } from "davit/provider";
import { amend, type Ctx, type Doc, need } from "../api/calls.ts";
import { isReservedLabel } from "./fields.ts";

export interface Mark {
  readonly owner?: string;
  readonly token?: string;
}

type Labels = Readonly<Record<string, string>>;

const IN_DESCRIPTION = / ?\[davit (\S+) ([0-9a-f-]{36})\]$/;

/** A label's value cannot hold every name, so a digest tells apart those that come out alike. */
function ownerLabel(owner: string): string {
  const digest = createHash("sha256").update(owner).digest("hex").slice(0, 8);
  return `${owner.toLowerCase().replace(/[^a-z0-9-]+/g, "_").slice(0, 54)}_${digest}`;
}

export function markLabels({ owner }: Ctx, token: string): Labels {
  return { "davit-owner": ownerLabel(owner), "davit-token": token };
}

export function markDescription({ owner }: Ctx, token: string, description: string): string {
  return `${description}${description && " "}[davit ${ownerLabel(owner)} ${token}]`;
}

export function markOn({ owner: ours }: Ctx, { labels = {}, description = "" }: Doc): Mark {
  const [, owner = labels["davit-owner"], token = labels["davit-token"]] = IN_DESCRIPTION.exec(description) ?? [];
  return { owner: owner === ownerLabel(ours) ? ours : owner, token };
}

type Recorded = { readonly id: string; readonly outputs: { readonly uid?: unknown } };

/** Whether our object was deleted, and somebody has made another of its name. */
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

/** Gathers the permissions.ts of every AWS service. */
import { globSync } from "node:fs";
import type { Permissions } from "../providers/aws/core/permissions.ts";

export type Phase = "plan" | "apply";

const AWS = new URL("../providers/aws/", import.meta.url);

const services: Permissions[] = await Promise.all(
  globSync("*/permissions.ts", { cwd: AWS }).filter((path) => !path.startsWith("core"))
    .map(async (path) => (await import(new URL(path, AWS).href)).permissions),
);

/** The IAM actions of a type, with their prefixes, or undefined if no service lists the type. */
export function actionsOf(type: string): Record<Phase, string[]> | undefined {
  const service = services.find(({ types }) => type in types);
  const expand = (text: string): string[] =>
    (text.match(/\S+/g) ?? []).map((action) => action.includes(":") ? action : `${service!.prefix}:${action}`).sort();
  return service && { plan: expand(service.types[type].plan), apply: expand(service.types[type].apply) };
}

/** The IAM action that allows a call. */
export function actionFor(prefix: string, call: string): string {
  return `${prefix}:${services.find((each) => each.prefix === prefix)?.allowedBy?.[call] ?? call}`;
}

/** Reads secrets. A deleted one lingers for its recovery window, and keeps its name meanwhile. */
import type { DescribeSecretResponse } from "@aws-sdk/client-secrets-manager";
import { chunks, DavitError } from "davit/provider";
import type { Ctx } from "../core/service.ts";
import { readTags } from "../core/tags.ts";
import { secretsManager } from "./service.ts";

/** The token in the mark of a secret that Davit has deleted, and may restore. */
export const DELETED = "deleted";

export function describe(ctx: Ctx, SecretId: string): Promise<DescribeSecretResponse | undefined> {
  return secretsManager.get(ctx, "DescribeSecret", { SecretId });
}

export function isRestorable(ctx: Ctx, { Tags }: DescribeSecretResponse): boolean {
  const { owner, token } = readTags(Tags).mark;
  return owner === ctx.owner && token === DELETED;
}

/** The deleted secret that holds this name. Fails if it is not ours to restore. */
export async function deletedNamed(ctx: Ctx, name: string): Promise<DescribeSecretResponse | undefined> {
  const found = await describe(ctx, name);
  if (!found?.DeletedDate) return undefined;
  if (isRestorable(ctx, found)) return found;
  throw new DavitError(
    `A secret that was deleted outside this deployment still holds the name ${name}. Choose another name, or bring it ` +
      `back with \`aws secretsmanager restore-secret --secret-id ${name}\` and take it with \`adopt: true\`.`,
  );
}

/** Undefined for a secret that has no value yet. An error is for that secret alone. */
export async function readValues(ctx: Ctx, ids: string[]): Promise<(string | Error | undefined)[]> {
  const pages = await Promise.all(
    chunks(ids, 20).map((SecretIdList) => secretsManager(ctx, "BatchGetSecretValue", { SecretIdList })),
  );
  // `adopt` may give a name.
  const values = new Map(
    pages.flatMap((page) => page.SecretValues ?? []).flatMap((
      { ARN, Name, SecretString },
    ) => [[ARN, SecretString], [Name, SecretString]]),
  );
  const errors = new Map(pages.flatMap((page) => page.Errors ?? []).map((each) => [each.SecretId, each]));
  return ids.map((id) => {
    const { ErrorCode, Message } = errors.get(id) ?? {};
    const hasFailed = ErrorCode !== undefined && ErrorCode !== "ResourceNotFoundException";
    return hasFailed ? new DavitError(`Cannot read the value of ${id}: ${ErrorCode}: ${Message}`) : values.get(id);
  });
}

/** S3 gives each write or copy of an object a new ACL, so the old one has to be sent along. */
import type { Grant } from "@aws-sdk/client-s3";
import { DavitError, messageOf } from "davit/provider";
import { failedWith } from "../core/errors.ts";
import type { Ctx } from "../core/service.ts";
import { s3 } from "./service.ts";

const HEADERS = {
  FULL_CONTROL: "GrantFullControl",
  READ: "GrantRead",
  READ_ACP: "GrantReadACP",
  WRITE_ACP: "GrantWriteACP",
} as const;

export type Grants = Partial<Record<typeof HEADERS[keyof typeof HEADERS], string>>;

/** Runs a write with the grants that the object has now. They go in the same request, so access never lapses. */
export async function keepingAcl<T>(
  ctx: Ctx,
  Bucket: string,
  Key: string,
  write: (grants: Grants) => Promise<T>,
): Promise<T> {
  const grants = await grantsOf(ctx, Bucket, Key);
  try {
    return await write(grants ?? {});
  } catch (cause) {
    if (!grants || !failedWith(cause, /^AccessDenied/)) throw cause;
    throw new DavitError(
      `Cannot write ${Bucket}/${Key} with the ACL that it has: ${messageOf(cause)}\n` +
        "That takes s3:PutObjectAcl, and a bucket that does not block the ACL. Allow it, or make the object private.",
      { cause },
    );
  }
}

/** Undefined if only the owner has access, as in every bucket without ACLs, which refuses any grant. */
async function grantsOf(ctx: Ctx, Bucket: string, Key: string): Promise<Grants | undefined> {
  const { Owner, Grants: all = [] } = await s3.get(ctx, "GetObjectAcl", { Bucket, Key }) ?? {};
  if (all.every(({ Grantee }) => !Grantee?.URI && Grantee?.ID === Owner?.ID)) return undefined;
  return Object.fromEntries(
    Object.entries(HEADERS).map(([permission, header]) => [
      header,
      all.filter(({ Permission }) => Permission === permission).map(granteeOf).join(", ") || undefined,
    ]),
  );
}

function granteeOf({ Grantee }: Grant): string {
  return Grantee?.URI ? `uri="${Grantee.URI}"` : `id="${Grantee?.ID}"`;
}

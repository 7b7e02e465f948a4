/** The blocks of addresses that VPCs and subnets hold. They come and go in the background. */
import { DavitError, ipv4Cidr, type z } from "davit/provider";
import type { Ctx } from "../../core/service.ts";

export const sizedBlock: z.ZodString = ipv4Cidr.refine(
  (block) => /\/(1[6-9]|2[0-8])$/.test(block),
  { message: "AWS takes blocks from /16 to /28", when: ({ issues }) => issues.length === 0 },
);

export interface Association {
  readonly id: string;
  readonly block: string;
  readonly State?: string;
  readonly StatusMessage?: string;
}

type Current = () => Promise<Association[]>;

/** AWS keeps listing disassociated blocks, so filter by state. */
export function associated(all: readonly Association[]): string[] {
  return all.filter(({ State }) => State === "associated").map(({ block }) => block);
}

/** @param block Undefined where AWS chooses it. */
export async function ensureAssociated(
  ctx: Ctx,
  current: Current,
  block: string | undefined,
  send: () => Promise<unknown>,
): Promise<void> {
  const matching = async (): Promise<Association[]> =>
    (await current()).filter((each) => !block || each.block === block);
  const earlier = await matching();
  // An interrupted run may have asked already.
  if (!earlier.some(({ State }) => State === "associating" || State === "associated")) await send();
  await ctx.poll(`${block ?? "the block"} to be associated`, async () => {
    const now = await matching();
    const failed = now.find(({ id, State }) =>
      State === "failed" && !earlier.some((old) => old.id === id && old.State === State)
    );
    if (failed) throw new DavitError(`AWS could not associate ${failed.block}: ${failed.StatusMessage}`);
    return associated(now).length > 0;
  });
}

export async function ensureDisassociated(
  ctx: Ctx,
  current: Current,
  unwanted: (block: string) => boolean,
  send: (id: string) => Promise<unknown>,
): Promise<void> {
  const held = async (): Promise<Association[]> =>
    (await current()).filter(({ block, State }) => unwanted(block) && State !== "disassociated" && State !== "failed");
  const going = await held();
  for (const { id, State } of going) if (State !== "disassociating") await send(id);
  if (going.length > 0) {
    await ctx.poll(`${going[0].block} to be disassociated`, async () => (await held()).length === 0);
  }
}

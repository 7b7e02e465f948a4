/** What the types that change a machine's system have in common. */
import { access, chosen, type Claim, slot, z } from "davit/provider";
import { onHost } from "../props.ts";
import { onMachine } from "../remote/footprint.ts";
import type { OnSystem } from "./notes.ts";

export const onSystem = {
  ...onHost,
  sudo: access(z.boolean()).optional().describe('It needs root. Default: true, unless the host\'s `user` is "root".'),
};

export const accountName = z.string().max(32).regex(
  /^[A-Za-z_][\w.-]*\$?$/,
  'Takes a name of letters, digits, ".", "_" and "-" that starts with a letter or "_"',
);

export const accountId = chosen(z.int().min(1).max(2 ** 32 - 2)).optional();

type Named = OnSystem & { readonly name: string };

/** For something that has one name on a machine. A resource that is renamed in the code takes it over as it is. */
export function uniqueName<P extends Named, O>(
  kind: string,
): { claims(props: P): Claim[]; footprint: ReturnType<typeof onMachine<P, O>> } {
  return {
    claims: ({ host, name }) => [{ ...slot(kind, host, name), seized: true }],
    footprint: onMachine<P, O>(({ props: { name } }) => ({ names: { [kind]: `${kind} ${name}` } })),
  };
}

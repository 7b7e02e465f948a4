/** Refuses a plan, whole, that does more than an unattended run was allowed to. */
import { matcher } from "../model/address.ts";
import { failOn } from "../util/errors.ts";
import type { Change, Permission, Plan } from "./plan.ts";

/** For each permission, `true` or the globs of the addresses that have it. */
export type Allowance = { readonly [P in Permission]?: boolean | readonly string[] };

/** For the command under `--yes`: checks every permission that the plan needs. */
export function guard({ changes }: Plan, allow: Allowance): void {
  const problems = unallowed(changes, allow).map(({ change: { address, action }, need }) => {
    const verb = need === "reboot" ? "restart" : action === "forget" ? action : need;
    return { address, message: `This plan would ${verb} it. Pass --allow-${need} to allow that.` };
  });
  failOn(problems, "refused");
}

/** For the library: checks only the changes that lose data. A destroy is explicit, and needs no permission. */
export function guardData({ changes, selection }: Plan, allow: Allowance): void {
  const losses = selection.destroy ? [] : changes.filter(({ loses }) => loses);
  const problems = unallowed(losses, { ...allow, reboot: true }).map(({ change: { address, loses }, need }) => ({
    address,
    message: `This plan would ${need} it, and lose ${loses}. ` +
      `To allow that, give apply() { allow: { ${need}: ["${address}"] } }.`,
  }));
  failOn(problems, "refused");
}

function unallowed(changes: readonly Change[], allow: Allowance): { change: Change; need: Permission }[] {
  const tester = (permission: Permission): (address: string) => boolean => {
    const granted = allow[permission];
    return Array.isArray(granted) ? matcher(granted) : () => granted === true;
  };
  const has = { replace: tester("replace"), delete: tester("delete"), reboot: tester("reboot") };
  // Either permission covers deleting the old object that an interrupted replacement left.
  const isAllowed = ({ address, action }: Change, need: Permission): boolean =>
    has[need](address) || ((action === "delete" || action === "forget") && has.delete(address));
  return changes.flatMap((change) =>
    change.needs.filter((need) => !isAllowed(change, need)).map((need) => ({ change, need }))
  );
}

/** The suite that every resource type passes. */
import { watchDeclarations } from "../model/declaration.ts";
import { type ResourceType, typeOf } from "../model/resource_type.ts";
import type { Props } from "../model/values.ts";
import { DavitError, messageOf } from "../util/errors.ts";
import { type Contract, withParts } from "./contract.ts";
import { expect, Lifecycle } from "./lifecycle.ts";

/**
 * Takes one object through its whole life, and rejects at the first thing that is not as it must be.
 * Resolves to the checks that were made.
 */
export async function verifyContract(contract: Contract): Promise<string[]> {
  const type = typeOf(contract.type)!;
  const exempt: Readonly<Record<string, string | undefined>> = contract.exempt ?? {};
  await using ground = await contract.setUp();
  await using lifecycle = new Lifecycle(contract, ground);
  const { updates = [], replacements = [] } = watchDeclarations([], () => lifecycle.scenario());
  checkCoverage(type, updates, replacements, exempt);

  const made: string[] = [];
  const check = async (name: string, work: () => Promise<unknown>): Promise<void> => {
    if (exempt[name]) return;
    await work().catch((cause) =>
      Promise.reject(new DavitError(`${type.name}, ${name}: ${messageOf(cause)}`, { cause }))
    );
    made.push(name);
  };
  // A resource that only expands into parts drifts through them.
  const canDrift = type.behaviour.read || (contract.parts && withParts(type).some(({ behaviour }) => behaviour.read));
  const canImport = type.behaviour.read && ground.importer?.provider.definition.name === type.name.split(".")[0];
  const updated = updates.length;

  const original = await ground.inventory();
  await check("fixtures", () => lifecycle.deployFixtures());
  await check("create", () => lifecycle.advance(0, "create"));
  if (canImport) await check("import", () => lifecycle.importAll("plan"));
  for (const [i, edit] of updates.entries()) await check(`update ${Object.keys(edit)}`, () => lifecycle.update(i + 1));
  if (canImport && updated > 0) await check("import", () => lifecycle.importAll("plan"));
  if (canDrift && updated > 0) await check("drift", () => lifecycle.drift(updated));
  if (type.behaviour.list) await check("lost state", () => lifecycle.loseState(updated));
  if (canDrift) await check("deleted outside", () => lifecycle.deleteOutside(updated));
  if (type.behaviour.read && !contract.restoresAdopted) await check("adopt", () => lifecycle.adopt(updated));
  for (const [i, edit] of replacements.entries()) {
    await check(`replace ${Object.keys(edit)}`, () => lifecycle.advance(updated + i + 1, "replace"));
  }
  await check("interrupted create", () => lifecycle.interruptCreate());
  if (canImport) await check("import", () => lifecycle.importAll("apply"));
  await check("destroy", () => lifecycle.destroy(original));
  if (contract.restoresAdopted) await check("adopt", () => lifecycle.adoptAndGiveBack(updated));
  return made;
}

function checkCoverage(
  type: ResourceType,
  updates: readonly Partial<Props>[],
  replacements: readonly Partial<Props>[],
  exempt: Readonly<Record<string, string | undefined>>,
): void {
  const untried = [...type.props].filter(([key, { derived, inert, handler, link }]) => {
    const inPlace = handler && link?.kind !== "parent";
    return !derived && !inert && !exempt[key] &&
      !(inPlace ? updates : [...updates, ...replacements]).some((edit) => key in edit);
  });
  const names = untried.map(([key]) => key).join(", ");
  expect(!names, `${type.name}: no update or replacement changes ${names}. Add one, or give the reason in \`exempt\`.`);
}

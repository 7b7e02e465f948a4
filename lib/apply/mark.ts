/** Writes the ownership marks of objects that exist. */
import { takerOf } from "../plan/doom.ts";
import { type Incarnation, subjectOf } from "../world/incarnation.ts";
import { RETAINED } from "../world/ownership.ts";
import type { Voice } from "../world/world.ts";
import type { Run } from "./run.ts";

export async function putMark(run: Run, object: Incarnation, voice: Voice, token = object.record.token): Promise<void> {
  await object.type.does.mark?.(run.world.context(object.session!, voice), { ...subjectOf(object), token });
}

/** The object itself says that it was let go of on purpose, so that it never passes for one whose record was lost. */
export async function markRetained(run: Run, object: Incarnation, voice: Voice): Promise<void> {
  const stays = !takerOf(object, run.blueprint.doomed, run.inventory) && !object.live?.broken;
  if (stays && object.live?.mark?.owner) await putMark(run, object, voice, RETAINED);
}

/** A group's tags, which its instances get too. */
import type { Tag } from "@aws-sdk/client-auto-scaling";
import type { Tagging } from "../core/tagged.ts";
import { isReserved, tagList, type Tags } from "../core/tags.ts";
import { BUSY } from "./scaling.ts";
import { autoScaling } from "./service.ts";

/** The ownership mark is not propagated, since the instances belong to the group and have no records. */
export function groupTags(name: string, tags: Tags): Tag[] {
  return tagList(tags).map((tag) => ({ ...onGroup(name), ...tag, PropagateAtLaunch: !isReserved(tag.Key) }));
}

export const tagging: Tagging = {
  add: (ctx, { id }, tags) => autoScaling(ctx, "CreateOrUpdateTags", { Tags: groupTags(id, tags) }, { retry: BUSY }),
  remove: (ctx, { id }, keys) =>
    autoScaling(ctx, "DeleteTags", { Tags: keys.map((Key) => ({ ...onGroup(id), Key })) }, { retry: BUSY }),
  anyCharacter: true,
};

function onGroup(name: string): Pick<Tag, "ResourceId" | "ResourceType"> {
  return { ResourceId: name, ResourceType: "auto-scaling-group" };
}

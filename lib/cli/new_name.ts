/** The name of a deployment whose file Davit writes. */
import { basename } from "node:path";

/**
 * Adds a random suffix: folders such as "infra" are common, and two projects of one name would share state and marks.
 */
export function nameFor(folder: string): string {
  const words = basename(folder).toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? ["deploy"];
  return [...words.slice(0, 3), crypto.randomUUID().slice(0, 6)].join("-");
}

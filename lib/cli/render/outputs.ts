import { MASK } from "../../model/redactor.ts";
import { HiddenSecret } from "../../model/ref.ts";
import { type Json, mapValues } from "../../model/values.ts";

/** Outputs or props as they are printed. */
export function maskOutputs(outputs: Readonly<Record<string, Json | HiddenSecret>>): Record<string, Json> {
  return mapValues(outputs, (value) => value instanceof HiddenSecret ? MASK : value);
}

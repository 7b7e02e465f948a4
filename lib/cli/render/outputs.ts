import { MASK } from "../../model/redactor.ts";
import { HiddenSecret } from "../../model/ref.ts";
import { type Json, mapValues } from "../../model/values.ts";

/** The names that `maskOutputs` masks, since any other value may be the same text. */
export function maskedNames(outputs: Readonly<Record<string, Json | HiddenSecret>>): string[] {
  return Object.keys(outputs).filter((name) => outputs[name] instanceof HiddenSecret);
}

/** Outputs or props as JSON shows them. */
export function maskOutputs(outputs: Readonly<Record<string, Json | HiddenSecret>>): Record<string, Json> {
  return mapValues(outputs, (value) => value instanceof HiddenSecret ? MASK : value);
}

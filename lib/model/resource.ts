/** The value that declaring a resource returns: a reference for its id and for each of its outputs. */
import { DavitError } from "../util/errors.ts";
import { DECLARATION, type Declaration } from "./declaration.ts";
import type { Resource } from "./inputs.ts";
import { outputRef } from "./ref.ts";

class Handle {
  readonly [DECLARATION]: Declaration;

  constructor(declaration: Declaration) {
    this[DECLARATION] = declaration;
    const outputs = this as Record<string, unknown>;
    outputs.id = outputRef(declaration, "id");
    for (const key of declaration.type.outputs.keys()) outputs[key] = outputRef(declaration, key);
  }

  [Symbol.toPrimitive](): never {
    const { address } = this[DECLARATION];
    throw new DavitError(`${address} is a resource, not text. Name one of its outputs, as in text\`\${resource.id}\`.`);
  }
}

export function resourceFor(declaration: Declaration): Resource {
  return new Handle(declaration) as unknown as Resource;
}

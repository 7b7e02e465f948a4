/** Loads one of Node's modules on first use. Importing `node:crypto` or `node:process` would slow every start by 10 ms. */
export const builtinModule: NodeJS.Process["getBuiltinModule"] =
  ((name: string) => globalThis.process.getBuiltinModule(name)) as NodeJS.Process["getBuiltinModule"];

/** What the provider adds to the command. It is loaded for `--help`, so it imports nothing but types. */
import type { Plugin } from "davit/provider";

export const plugin: Plugin = {
  importers: [{ name: "gcp", load: async () => (await import("./import.ts")).importer }],
};

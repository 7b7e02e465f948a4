export * from "./compute/mod.ts";
export * from "./network/mod.ts";

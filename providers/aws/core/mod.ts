export { environment } from "./environment.ts";

// For types of your own: see docs/custom-types.md.
export { provider } from "./provider.ts";
export { defineService } from "./service.ts";
export { creationTags, defineTagged } from "./tagged.ts";
export { tagList, tags } from "./tags.ts";

export type { Ctx, Service, ServiceDefinition } from "./service.ts";
export type { Tagging } from "./tagged.ts";

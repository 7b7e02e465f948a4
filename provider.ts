/**
 * For writing resource types and providers. The built-in ones use nothing else.
 *
 * @module
 */
export { z } from "zod";
export { allPages, batched, chunks } from "./lib/calls/batch.ts";
export { CallError } from "./lib/calls/call.ts";
export { cidr, ipv4Cidr, ipv6Cidr, parseCidr } from "./lib/model/cidr.ts";
export { range, shared, slot } from "./lib/model/claims.ts";
export { defineResource } from "./lib/model/define.ts";
export { defineDrain, isDrain } from "./lib/model/drain.ts";
export { duration, formatDuration } from "./lib/model/duration.ts";
export { DavitError, messageOf } from "./lib/model/errors.ts";
export { draftOf, writeWhole } from "./lib/model/files.ts";
export { asLabel } from "./lib/model/mark.ts";
export { defineProvider } from "./lib/model/provider.ts";
export { all, lazy, secret, text } from "./lib/model/ref.ts";
export { declared } from "./lib/model/resource.ts";
export {
  access,
  borrowed,
  captured,
  chosen,
  coOwned,
  derived,
  echo,
  identifying,
  mirror,
  parent,
  sensitive,
  set,
  setting,
  through,
  triggers,
  use,
} from "./lib/model/schema.ts";
export { didYouMean } from "./lib/model/suggest.ts";
export { decodeText } from "./lib/model/text.ts";
export { canonical, difference, equal, hasUnknown, isUnknown, sorted } from "./lib/model/values.ts";

export type { CallSpec, Verdict } from "./lib/calls/call.ts";
export type { Clock } from "./lib/calls/clock.ts";
export type { Claim } from "./lib/model/claims.ts";
export type { Args, Constructor, Definition, Offered } from "./lib/model/define.ts";
export type {
  Behaviour,
  Context,
  CreateContext,
  DeclarePart,
  DeleteContext,
  Effects,
  Footprint,
  Handler,
  Intent,
  Live,
  Lookup,
  NormalizeContext,
  Occasion,
  Outcome,
  Protection,
  Resolver,
  StepContext,
  Subject,
  Trade,
  Update,
  Window,
} from "./lib/model/definition.ts";
export type { Drain, DrainConstructor, DrainDefinition, Member } from "./lib/model/drain.ts";
export type { Mark, Marked, Search } from "./lib/model/mark.ts";
export type { Connection, Env, Host, Location, Provider, ProviderConfig } from "./lib/model/provider.ts";
export type { Ref } from "./lib/model/ref.ts";
export type { Id, Input, Resource, ResourceOptions } from "./lib/model/resource.ts";
export type { Derived, LinkSchema } from "./lib/model/schema.ts";
export type { LinkOptions } from "./lib/model/traits.ts";
export type { Json } from "./lib/model/values.ts";

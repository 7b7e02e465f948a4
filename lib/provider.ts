/**
 * For writing resource types and providers. The built-in ones use nothing else.
 *
 * @module
 */
export { z } from "zod";
export { allPages, batched, chunks } from "./calls/batch.ts";
export { CallError } from "./calls/call.ts";
export { pad, widthOf } from "./cli/columns.ts";
export { count, hanging, styled } from "./cli/text.ts";
export { cidr, ipv4Cidr, ipv6Cidr, parseCidr } from "./util/cidr.ts";
export { range, shared, slot } from "./model/claims.ts";
export { defineResource } from "./model/define.ts";
export { defineLookup } from "./model/lookup.ts";
export { sha256Of } from "./util/digest.ts";
export { duration, formatDuration } from "./util/duration.ts";
export { DavitError, messageOf } from "./util/errors.ts";
export { clearDraft, writeWhole } from "./util/files.ts";
export {
  chunksOf,
  FOLDER,
  formatEntry,
  hasFiles,
  isFolder,
  localPath,
  parseEntry,
  scanFolder,
  sha256OfFile,
} from "./util/folder.ts";
export { masker } from "./model/redactor.ts";
export { asLabel } from "./model/mark.ts";
export { InlinePart, isInlinePart } from "./model/inline_part.ts";
export { defineProvider } from "./model/provider.ts";
export { declared } from "./model/declaration.ts";
export {
  access,
  borrowed,
  captured,
  chosen,
  coOwned,
  derived,
  echo,
  identifying,
  parent,
  sensitive,
  set,
  setting,
  triggers,
  use,
} from "./model/schema.ts";
export { DeniedError } from "./state/bucket/bucket.ts";
export { didYouMean } from "./util/suggest.ts";
export { decodeText } from "./util/text.ts";
export { canonical, difference, equal, hasUnknown, isUnknown, sorted } from "./model/values.ts";

export type { CallSpec, Verdict } from "./calls/call.ts";
export type { CommandContext, Flag, Flags, Plugin } from "./cli/plugin.ts";
export type { Line } from "./cli/text.ts";
export type { Candidate, Found, Importer, ImportRules, Mention, Skipped, TerraformObject } from "./import/importer.ts";
export type { Claim } from "./model/claims.ts";
export type { Args, Definition } from "./model/definition.ts";
export type { Constructor, Offered } from "./model/define.ts";
export type {
  Behaviour,
  DeclarePart,
  Footprint,
  Handler,
  Lookup,
  Resolver,
  Trade,
  Window,
} from "./model/definition.ts";
export type { Context, ResolveContext, StepContext } from "./model/context.ts";
export type { Intent, Live, Outcome, Sides, Subject, Update } from "./model/subject.ts";
export type { Match } from "./model/lookup_type.ts";
export type { Mark, Marked, Search } from "./model/mark.ts";
export type { Connection, Env, Location, Provider, ProviderContext } from "./model/provider.ts";
export type { Derived, Id, ProviderConfig, Ref, Resource } from "./model/inputs.ts";
export type { LinkSchema } from "./model/schema.ts";
export type { LinkOptions } from "./model/traits.ts";
export type { Entry, Manifest } from "./util/folder.ts";
export type { Json } from "./model/values.ts";
export type { Bucket } from "./state/bucket/bucket.ts";

// Shared between providers. The engine does not use it.
export { defineDrain, isDrain } from "../providers/drain.ts";
export type { Drain, Member } from "../providers/drain.ts";

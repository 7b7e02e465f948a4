/**
 * For testing deployments and resource types.
 *
 * @module
 */
export { type FakeClock, fakeClock } from "./testing/clock.ts";
export { trace } from "./testing/compare.ts";
export {
  type Contract,
  contract,
  type Ground,
  type Inspection,
  nameOf,
  type ReadBack,
  type Scenario,
  unenrolled,
} from "./testing/contract.ts";
export { type Preview, preview, type PreviewOptions } from "./testing/preview.ts";
export { verifyContract } from "./testing/verify.ts";

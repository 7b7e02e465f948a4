/**
 * For testing deployments and resource types.
 *
 * @module
 */
export { type FakeClock, fakeClock } from "./lib/testing/clock.ts";
export { trace } from "./lib/testing/compare.ts";
export {
  type Contract,
  contract,
  type Ground,
  type Inspection,
  nameOf,
  type ReadBack,
  type Scenario,
  unenrolled,
} from "./lib/testing/contract.ts";
export { type Preview, preview, type PreviewOptions } from "./lib/testing/preview.ts";
export { verifyContract } from "./lib/testing/verify.ts";

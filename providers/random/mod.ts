/**
 * Values that are drawn once, and kept in state.
 *
 * @module
 */
export { id } from "./id.ts";
export { password } from "./password.ts";

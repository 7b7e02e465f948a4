export { bucket } from "./bucket.ts";

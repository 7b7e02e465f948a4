export { logGroup } from "./log_group.ts";

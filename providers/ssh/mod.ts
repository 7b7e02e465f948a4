/**
 * Machines that are reached over SSH, and the packages, users, services, files and commands on them.
 *
 * @module
 */
export { command } from "./command.ts";
export { directory } from "./directory.ts";
export { file } from "./file.ts";
export { folder } from "./folder.ts";
export { host } from "./host.ts";
export { link } from "./link.ts";
export { reboot } from "./reboot.ts";
export { release } from "./release/mod.ts";
export { group } from "./system/group.ts";
export { systemPackage as package } from "./system/package.ts";
export { service } from "./system/service.ts";
export { user } from "./system/user.ts";

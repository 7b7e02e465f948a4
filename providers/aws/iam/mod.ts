export { grant } from "./grant.ts";
export { instanceProfile } from "./instance_profile.ts";
export { openIdConnectProvider } from "./open_id_connect_provider.ts";
export { policy } from "./policy.ts";
export { role } from "./role.ts";

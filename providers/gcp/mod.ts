/**
 * Google Compute Engine: networks, images, instances and load balancing.
 *
 * @module
 */
import { provider } from "./provider.ts";

export { address } from "./address.ts";
export { backendService } from "./backend_service.ts";
export { disk } from "./disk.ts";
export { drain } from "./drain.ts";
export { firewall } from "./firewall.ts";
export { forwardingRule } from "./forwarding_rule.ts";
export { healthCheck } from "./health_check.ts";
export { image } from "./image.ts";
export { instance } from "./instance/mod.ts";
export { instanceGroup } from "./instance_group.ts";
export * as lookup from "./lookup.ts";
export { network } from "./network.ts";
export { route } from "./route.ts";
export { router } from "./router.ts";
export { snapshot } from "./snapshot.ts";
export { subnetwork } from "./subnetwork.ts";

/** Settings for the `provider` option, or for a deployment's `providers`. */
export const config: typeof provider.config = provider.config;

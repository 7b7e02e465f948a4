export { drain } from "./drain.ts";
export { listener } from "./listener.ts";
export { listenerRule } from "./listener_rule.ts";
export { loadBalancer } from "./load_balancer.ts";
export { targetAttachment } from "./target_attachment.ts";
export { targetGroup } from "./target_group.ts";

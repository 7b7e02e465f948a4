export { elasticIpAssociation } from "./elastic_ip_association.ts";
export { instance } from "./instance.ts";
export { keyPair } from "./key_pair.ts";
export { launchTemplate } from "./launch_template.ts";
export { networkInterface } from "./network_interface.ts";
export { networkInterfaceAttachment } from "./network_interface_attachment.ts";
export { volume } from "./volume.ts";
export { volumeAttachment } from "./volume_attachment.ts";

export { dnsRecord } from "./dns_record.ts";
export { hostedZone } from "./hosted_zone.ts";

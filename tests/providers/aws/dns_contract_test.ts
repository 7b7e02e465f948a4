import { dnsContracts } from "./contracts/dns.ts";
import { testContracts } from "./support.ts";

testContracts(dnsContracts);

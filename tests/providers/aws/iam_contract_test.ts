import { iamContracts } from "./contracts/iam.ts";
import { testContracts } from "./support.ts";

testContracts(iamContracts);

import { rdsContracts } from "./contracts/rds.ts";
import { testContracts } from "./support.ts";

testContracts(rdsContracts);

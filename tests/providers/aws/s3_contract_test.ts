import { s3Contracts } from "./contracts/s3.ts";
import { testContracts } from "./support.ts";

testContracts(s3Contracts);

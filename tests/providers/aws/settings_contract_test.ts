import { settingsContracts } from "./contracts/settings.ts";
import { testContracts } from "./support.ts";

testContracts(settingsContracts);

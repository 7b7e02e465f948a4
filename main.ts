/** The `davit` command. */
import { launch } from "./lib/cli/process.ts";

if (import.meta.main) await launch(() => import("./providers/mod.ts"));

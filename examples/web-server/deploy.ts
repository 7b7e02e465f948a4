// A bare Debian machine becomes nginx in front of an application. The user must be allowed sudo without a password.
//
//   davit apply --var address=203.0.113.7
//   davit rollback app --var address=203.0.113.7
import { deployment, z } from "davit";
import * as ssh from "davit/ssh";
import { webServer } from "./server.ts";

const vars = { address: z.string(), user: z.string().default("admin") };

export default deployment({ name: "web-server", vars }, ({ vars }) => webServer(ssh.host("web", vars)));

import * as aws from "davit/aws";
import { contract } from "davit/testing";
import { hardAws } from "../support.ts";

export const drainContracts = [
  contract({
    type: aws.drain.resource,
    setUp: hardAws,
    scenario() {
      const vpc = aws.vpc("main", { cidrBlock: "10.0.0.0/16" });
      const groups = ["a", "b"].map((name) => aws.targetGroup(name, { vpc, protocol: "TCP", port: 80 }));
      return {
        fixtures: groups,
        props: { targetGroups: groups[0] },
        updates: [{ targetGroups: groups }, { port: 8080, timeout: "1m" }],
      };
    },
    exempt: { "read back": "A drain is only a record. Its own tests follow the hosts in and out." },
  }),
];

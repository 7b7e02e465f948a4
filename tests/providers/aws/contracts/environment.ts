import * as aws from "davit/aws";
import { contract } from "davit/testing";
import { hardAws } from "../support.ts";

export const environmentContracts = [
  contract({
    type: aws.environment.resource,
    setUp: hardAws,
    scenario: () => ({ props: {} }),
    exempt: { "read back": "It is only a record. Its own tests look at what a command is given." },
  }),
];

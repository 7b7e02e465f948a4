import * as aws from "davit/aws";
import { contract } from "davit/testing";
import * as read from "../read_back/rds.ts";
import { hardAws } from "../support.ts";

export function databaseNetwork(cidr = "10.0") {
  const vpc = aws.vpc("main", { cidrBlock: `${cidr}.0.0/16` });
  const subnets = ["a", "b", "c"].map((zone, n) =>
    aws.subnet(zone, { vpc, cidrBlock: `${cidr}.${n}.0/24`, availabilityZone: `us-east-1${zone}` })
  );
  return { vpc, subnets };
}

export const SMALL = { engine: "postgres", instanceClass: "db.t4g.micro", allocatedStorage: 20, username: "app" };

export const rdsContracts = [
  contract({
    type: aws.dbSubnetGroup,
    setUp: hardAws,
    readBack: read.dbSubnetGroup,
    scenario() {
      const { subnets } = databaseNetwork();
      return {
        fixtures: subnets,
        props: { subnets: subnets.slice(0, 2) },
        updates: [{ subnets: subnets.slice(1) }, { description: "Orders", tags: { Team: "web" } }],
        replacements: [{ name: "Orders" }],
      };
    },
  }),
  contract({
    type: aws.dbParameterGroup,
    exempt: { "drift staticParameters": "They are among the parameters, whose drift is seen." },
    setUp: hardAws,
    readBack: read.dbParameterGroup,
    scenario: () => ({
      props: { family: "postgres16", parameters: { work_mem: 8192, max_connections: 50 } },
      updates: [{ parameters: { log_connections: true } }, { tags: { Team: "web" } }],
      replacements: [{ name: "orders" }, { family: "postgres17", description: "Orders" }],
    }),
  }),
  contract({
    type: aws.dbInstance,
    setUp: hardAws,
    readBack: read.dbInstance,
    parts: { "aws.dbSubnetGroup": { readBack: read.dbSubnetGroup } },
    scenario() {
      const { vpc, subnets } = databaseNetwork();
      const group = aws.securityGroup("db", { vpc });
      const parameterGroup = aws.dbParameterGroup("db", { family: "postgres17" });
      return {
        fixtures: [subnets, group, parameterGroup],
        props: {
          ...SMALL,
          subnets: subnets.slice(0, 2),
          engineVersion: "16.3",
          password: "first-secret",
          storageType: "gp2" as const,
        },
        updates: [
          { instanceClass: "db.t4g.small", tags: { Team: "web" } },
          { engineVersion: "17.1", parameterGroup, securityGroups: [group], subnets, password: "second-secret" },
          {
            allocatedStorage: 400,
            storageType: "gp3" as const,
            iops: 12000,
            storageThroughput: 500,
            multiAz: true,
            port: 5433,
          },
          {
            maxAllocatedStorage: 500,
            publiclyAccessible: true,
            backupRetentionPeriod: 14,
            preferredBackupWindow: "03:00-04:00",
            preferredMaintenanceWindow: "Sun:05:00-Sun:06:00",
            autoMinorVersionUpgrade: false,
            deletionProtection: true,
          },
          {
            deletionProtection: false,
            password: undefined,
            parameterGroup: undefined,
            securityGroups: undefined,
            maxAllocatedStorage: undefined,
          },
        ],
        replacements: [{ name: "orders", username: "shop", dbName: "orders", storageEncrypted: false }, {
          multiAz: false,
          availabilityZone: "us-east-1b",
          storageEncrypted: true,
          kmsKey: "arn:aws:kms:us-east-1:123456789012:key/0",
          engine: "mysql",
          engineVersion: "8.0.40",
        }],
      };
    },
    exempt: {
      subnetGroup: "`subnets` sets it.",
      "drift password": "No call returns it.",
      "drift bootParameters": "It only records what the last restart loaded.",
    },
  }),
];

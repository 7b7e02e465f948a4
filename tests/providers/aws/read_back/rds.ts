import { RDS } from "@aws-sdk/client-rds";
import type { Aws } from "../../../harness/aws/mod.ts";
import { fields, namedGroups, pairs, pluck, type Reader } from "./fields.ts";

async function tagsAt(cloud: Aws, ResourceName: string) {
  return pairs((await cloud.client(RDS).listTagsForResource({ ResourceName })).TagList);
}

/** The stand-in's inventory has it. */
export async function passwordOf(cloud: Aws, id: string) {
  return (await cloud.inventory()).find((line) => line.startsWith(`db-instance ${id} `))!.split(" ")[2];
}

export const dbInstance: Reader = async (cloud, id) => {
  const [found] = (await cloud.client(RDS).describeDBInstances({ DBInstanceIdentifier: id })).DBInstances!;
  const parameterGroup = found.DBParameterGroups![0].DBParameterGroupName!;
  return {
    ...fields(found),
    name: found.DBInstanceIdentifier,
    instanceClass: found.DBInstanceClass,
    subnetGroup: found.DBSubnetGroup!.DBSubnetGroupName,
    securityGroups: await namedGroups(cloud, pluck(found.VpcSecurityGroups, "VpcSecurityGroupId")),
    multiAz: found.MultiAZ,
    port: found.Endpoint!.Port,
    dbName: found.DBName,
    username: found.MasterUsername,
    password: found.MasterUserSecret ? undefined : await passwordOf(cloud, id),
    parameterGroup: parameterGroup.startsWith("default.") ? undefined : parameterGroup,
    tags: pairs(found.TagList),
  };
};

export const dbSubnetGroup: Reader = async (cloud, id) => {
  const [found] = (await cloud.client(RDS).describeDBSubnetGroups({ DBSubnetGroupName: id })).DBSubnetGroups!;
  return {
    name: found.DBSubnetGroupName,
    description: found.DBSubnetGroupDescription,
    subnets: pluck(found.Subnets, "SubnetIdentifier"),
    tags: await tagsAt(cloud, found.DBSubnetGroupArn!),
  };
};

export const dbParameterGroup: Reader = async (cloud, DBParameterGroupName) => {
  const rds = cloud.client(RDS);
  const [found] = (await rds.describeDBParameterGroups({ DBParameterGroupName })).DBParameterGroups!;
  const { Parameters = [] } = await rds.describeDBParameters({ DBParameterGroupName, Source: "user" });
  return {
    name: found.DBParameterGroupName,
    family: found.DBParameterGroupFamily,
    description: found.Description,
    parameters: Object.fromEntries(Parameters.map((each) => [each.ParameterName, each.ParameterValue])),
    tags: await tagsAt(cloud, found.DBParameterGroupArn!),
  };
};

import type { DBInstance, DBParameterGroup, DBSubnetGroup } from "@aws-sdk/client-rds";
import type { Catalog } from "./define.ts";
import { rds } from "./service.ts";

export const instances: Catalog<DBInstance> = {
  kind: "db",
  nameOf: (item) => item.DBInstanceIdentifier!,
  tagsOf: (item) => item.TagList ?? [],
  async page(ctx, DBInstanceIdentifier, Marker) {
    const page = await rds.get(ctx, "DescribeDBInstances", { DBInstanceIdentifier, Marker });
    return { items: page?.DBInstances, next: page?.Marker };
  },
};

export const subnetGroups: Catalog<DBSubnetGroup> = {
  kind: "subgrp",
  nameOf: (item) => item.DBSubnetGroupName!,
  async page(ctx, DBSubnetGroupName, Marker) {
    const page = await rds.get(ctx, "DescribeDBSubnetGroups", { DBSubnetGroupName, Marker });
    return { items: page?.DBSubnetGroups, next: page?.Marker };
  },
};

export const parameterGroups: Catalog<DBParameterGroup> = {
  kind: "pg",
  nameOf: (item) => item.DBParameterGroupName!,
  async page(ctx, DBParameterGroupName, Marker) {
    const page = await rds.get(ctx, "DescribeDBParameterGroups", { DBParameterGroupName, Marker });
    return { items: page?.DBParameterGroups, next: page?.Marker };
  },
};

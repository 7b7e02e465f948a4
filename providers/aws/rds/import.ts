/** RDS for `davit import`. */
import { arn, candidates, type Rules } from "../core/import.ts";
import * as types from "./mod.ts";

const rdsArn = (kind: string): RegExp => arn("rds", `${kind}:(?<id>.+)`);

export const rules: readonly Rules[] = [
  { type: types.dbSubnetGroup, id: rdsArn("subgrp"), terraform: { aws_db_subnet_group: "name" } },
  { type: types.dbParameterGroup, id: rdsArn("pg"), terraform: { aws_db_parameter_group: "name" } },
  {
    type: types.dbInstance,
    id: rdsArn("db"),
    terraform: { aws_db_instance: (db) => ({ id: db.text("identifier"), props: { password: db.text("password") } }) },
    contents: (_, { props }) => [
      ...candidates("dbSubnetGroup", [props.subnetGroup as string].filter((name) => name !== "default")),
      ...candidates("dbParameterGroup", [props.parameterGroup as string]),
    ],
  },
];

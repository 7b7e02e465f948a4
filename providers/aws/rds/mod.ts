export { dbInstance } from "./db_instance.ts";
export { dbParameterGroup } from "./db_parameter_group.ts";
export { dbSubnetGroup } from "./db_subnet_group.ts";

"""RDS: pending states, full versions, deferred changes, static parameters, and what cannot go while in use."""

from uuid import uuid4

import lookup
from call import Call, refuse
from services import Service

STATIC = {"max_connections": "100", "shared_buffers": "16384", "shared_preload_libraries": "pg_stat_statements"}
DYNAMIC = {"log_min_duration_statement": "-1", "log_connections": "0", "work_mem": "4096"}
DEFERRED = ("DBInstanceClass", "EngineVersion", "AllocatedStorage", "MultiAZ")


def inventory(backend):
    # The password shows here, since no call returns it. Snapshots outlive a destroy on purpose, and are left out.
    yield from (f"db-instance {name} {password_of(db)}" for name, db in backend.databases.items())
    yield from (f"db-subnet-group {name}" for name in backend.subnet_groups)
    yield from (f"db-parameter-group {name}" for name in backend.db_parameter_groups if "." not in name)


def password_of(db) -> str:
    return "managed" if db.manage_master_user_password else db._master_user_password


rds = Service("rds", inventory=inventory)


def databases(call: Call) -> list:
    return list(call.backend("rds").databases.values())


def available(call: Call):
    name = call["DBInstanceIdentifier"]
    db = call.backend("rds").databases.get(name)
    refuse(not db, "DBInstanceNotFound", f"DBInstance {name} not found.", 404)
    refuse(call.passing(name) == "deleting", "InvalidDBInstanceState", f"Instance {name} is already being deleted.")
    refuse(call.passing(name), "InvalidDBInstanceState", "Database instance is not in available state.")
    return db


def complete_version(call: Call) -> None:
    if call.get("EngineVersion", ".").isdigit():
        call.params["EngineVersion"] += ".4"


@rds.around("CreateDBInstance")
def _(call):
    group = call.backend("rds").subnet_groups.get(call["DBSubnetGroupName"])
    refuse(not group, "DBSubnetGroupNotFoundFault", "DB subnet group not found.", 404)
    call.params.setdefault("VpcSecurityGroupIds", [call.ec2.get_default_security_group(group.vpc_id).id])
    complete_version(call)
    name, snapshots = call["DBInstanceIdentifier"], call.backend("rds").database_snapshots
    # moto names a backup by the minute, and so trips over the one that a namesake has just left.
    for backup in [each for each in snapshots if each.startswith(f"rds:{name}-")]:
        del snapshots[backup]
    output = call.moto()
    db = call.backend("rds").databases[name]
    db.kms_key_id = call.get("KmsKeyId")
    # moto gives every database the same one.
    db.dbi_resource_id = output["DBInstance"]["DbiResourceId"] = f"db-{uuid4().hex[:26].upper()}"
    call.memory.extra.pop(name, None)
    call.made("rds:instance", name)
    call.begin("rds:instance", name, "creating")
    return output


@rds.around("ModifyDBInstance")
def _(call):
    db, name = available(call), call["DBInstanceIdentifier"]
    shrinks = call.get("AllocatedStorage", db.allocated_storage) < db.allocated_storage
    refuse(shrinks, "InvalidParameterCombination", "Invalid storage size for engine name and storage type")
    complete_version(call)
    major = call.get("EngineVersion", db.engine_version).split(".")[0]
    if major != db.engine_version.split(".")[0]:
        refuse(not call.get("AllowMajorVersionUpgrade"), "InvalidParameterCombination", "The flag must be present.")
        name_of_group = call.get("DBParameterGroupName", db.db_parameter_group_name or "")
        group = call.backend("rds").db_parameter_groups.get(name_of_group)
        refuse(group and not group.family.endswith(major), "InvalidParameterCombination", "Wrong parameter group family.")
    if call.get("DBParameterGroupName", "").startswith("default."):
        del call.params["DBParameterGroupName"]
        db.db_parameter_group_name = None
    db.port = call.params.pop("DBPortNumber", db.port)
    db.storage_type = call.get("StorageType", db.storage_type)  # moto drops a throughput that comes before its type.
    pending = call.extra(name).setdefault("PendingModifiedValues", {})
    pending.update({key: call.params.pop(key) for key in DEFERRED if key in call.params})
    if call.get("ApplyImmediately"):
        call.params.update(pending)
        pending.clear()
    call.begin("rds:instance", name, "modifying")
    return call.moto()


@rds.before("RebootDBInstance")
def _(call):
    available(call)
    call.begin("rds:instance", call["DBInstanceIdentifier"], "rebooting")


@rds.around("DeleteDBInstance")
def _(call):
    db = available(call)
    refuse(db.deletion_protection, "InvalidParameterCombination", "Cannot delete protected DB Instance")
    undecided = bool(call.get("SkipFinalSnapshot")) == ("FinalDBSnapshotIdentifier" in call.params)
    refuse(undecided, "InvalidParameterCombination", "FinalDBSnapshotIdentifier is required unless it is skipped.")
    call.begin("rds:instance", call["DBInstanceIdentifier"], "deleting", call.moto)


@rds.after("DescribeDBInstances")
def _(call, output):
    counter = "calls" if call.get("DBInstanceIdentifier") else "lists"
    output["DBInstances"] = [
        each for each in output.get("DBInstances", []) if not lookup.lags(call, each["DBInstanceIdentifier"], counter)
    ]
    for item in output["DBInstances"]:
        name = item["DBInstanceIdentifier"]
        call.polled.add(name)
        item.update(call.extra(name), DBInstanceStatus=call.passing(name) or item["DBInstanceStatus"])
        if item["DBInstanceStatus"] == "creating":
            del item["Endpoint"]
        if item.get("MaxAllocatedStorage", 0) <= item["AllocatedStorage"]:
            item.pop("MaxAllocatedStorage", None)


@rds.before("CreateDBSubnetGroup", "ModifyDBSubnetGroup")
def _(call):
    zones = {call.ec2.get_subnet(id).availability_zone for id in call["SubnetIds"]}
    refuse(len(zones) < 2, "DBSubnetGroupDoesNotCoverEnoughAZs", "Add subnets to cover at least 2 AZs.")
    exists = call.action.startswith("Create") and call["DBSubnetGroupName"] in call.backend("rds").subnet_groups
    refuse(exists, "DBSubnetGroupAlreadyExists", "The DB subnet group already exists.")


@rds.around("ModifyDBSubnetGroup")
def _(call):
    # moto takes the group out of its store, and does not put it back.
    groups, name = call.backend("rds").subnet_groups, call["DBSubnetGroupName"]
    group = groups[name]
    output = call.moto()
    groups[name] = group
    return output


@rds.before("DeleteDBSubnetGroup")
def _(call):
    used = any(db.db_subnet_group.name == call["DBSubnetGroupName"] for db in databases(call))
    refuse(used, "InvalidDBSubnetGroupStateFault", "At least one database instance is still using it.")


@rds.before("DeleteDBParameterGroup")
def _(call):
    used = any(db.db_parameter_group_name == call["DBParameterGroupName"] for db in databases(call))
    refuse(used, "InvalidDBParameterGroupState", "One or more database instances are still members of this group.")


def defaults() -> list[dict]:
    return [
        {"ParameterName": name, "ParameterValue": value, "ApplyType": "static" if name in STATIC else "dynamic"}
        for name, value in {**STATIC, **DYNAMIC}.items()
    ]


@rds.answers("DescribeEngineDefaultParameters")
def _(call):
    return {"EngineDefaults": {"Parameters": defaults()}}


@rds.before("ModifyDBParameterGroup", "ResetDBParameterGroup")
def _(call):
    refuse(len(call["Parameters"]) > 20, "InvalidParameterValue", "Cannot modify more than 20 parameters at once.")
    for each in call["Parameters"]:
        too_soon = each["ParameterName"] in STATIC and each["ApplyMethod"] == "immediate"
        refuse(too_soon, "InvalidParameterCombination", "cannot use immediate apply method for static parameter")


@rds.answers("ResetDBParameterGroup")
def _(call):
    for each in call["Parameters"]:
        call.backend("rds").db_parameter_groups[call["DBParameterGroupName"]].parameters.pop(each["ParameterName"], None)


@rds.after("DescribeDBParameters")
def _(call, output):
    usual = {**STATIC, **DYNAMIC}
    changed = [each for each in output.get("Parameters", []) if each["ParameterValue"] != usual.get(each["ParameterName"])]
    names = {each["ParameterName"] for each in changed}
    rest = [] if call.get("Source") == "user" else [each for each in defaults() if each["ParameterName"] not in names]
    output["Parameters"] = changed + rest

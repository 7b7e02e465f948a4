/** Reads a database into the shape of its props. */
import type { DBInstance } from "@aws-sdk/client-rds";
import { equal, type Live, sorted, type Subject } from "davit/provider";
import type { Ctx } from "../core/service.ts";
import { readTags } from "../core/tags.ts";
import { defaultGroupsOf } from "../ec2/network/security_group.ts";
import type { Outputs, Props } from "./instance_schema.ts";

/** In these states a database can only be deleted, and without a snapshot. */
export const FAILED = /^(failed|incompatible-(create|network|restore))$/;

/** The states that waiting does not change, and storage optimisation, which takes hours and blocks little. */
const RESTING = /^(available|stopped|storage-(full|optimization)|failed|incompatible-|inaccessible-|upgrade-failed)/;

export function isResting({ DBInstanceStatus = "" }: DBInstance): boolean {
  return RESTING.test(DBInstanceStatus);
}

/** Whether a version equals the wanted one, or starts with it as "16.3" does with "16". */
export function meets(version: string, wanted: string): boolean {
  return `${version}.`.startsWith(`${wanted}.`);
}

export function compareVersions(a: string, b: string): number {
  return a.localeCompare(b, "en", { numeric: true });
}

/** The major version is one number on PostgreSQL, and two elsewhere. */
export function majorOf(engine: string, version: string): string {
  return version.split(".").slice(0, engine === "postgres" ? 1 : 2).join(".");
}

/** A database as it will be once the changes that wait for its maintenance window are made. */
export function withPending(item: DBInstance): DBInstance & { Port?: number } {
  return { ...item, Port: item.Endpoint?.Port, ...item.PendingModifiedValues };
}

export async function view(
  found: DBInstance,
  { props: declared, wants }: Subject<Props, Outputs>,
  ctx: Ctx,
): Promise<Live<Props, Outputs>> {
  const { DBInstanceStatus: status = "", Endpoint, PendingModifiedValues: pending = {}, ...item } = withPending(found);
  const parameterGroup = item.DBParameterGroups?.[0]?.DBParameterGroupName;
  const groups = sorted(
    item.VpcSecurityGroups?.filter(({ Status }) => Status !== "removing").map((each) => each.VpcSecurityGroupId!) ?? [],
  );
  const hasDefaultGroup = wants("securityGroups") && declared.securityGroups?.length === 0 &&
    equal(groups, await defaultGroupsOf(ctx, item.DBSubnetGroup?.VpcId ?? ""));
  // No call returns the password. It certainly differs if RDS manages it, or if the database is not adopted yet.
  const hasOtherPassword = item.MasterUserSecret !== undefined || !readTags(item.TagList).mark.owner;
  return {
    props: {
      engine: item.Engine,
      engineVersion: versionAsDeclared(item, declared.engineVersion),
      instanceClass: item.DBInstanceClass,
      allocatedStorage: storageAsDeclared(item, declared.allocatedStorage),
      maxAllocatedStorage: item.MaxAllocatedStorage,
      storageType: item.StorageType as Props["storageType"],
      iops: item.Iops || undefined,
      storageThroughput: item.StorageThroughput || undefined,
      storageEncrypted: item.StorageEncrypted,
      kmsKey: item.KmsKeyId,
      subnetGroup: item.DBSubnetGroup?.DBSubnetGroupName,
      securityGroups: hasDefaultGroup ? [] : groups,
      publiclyAccessible: item.PubliclyAccessible,
      // After a failover it is in the other zone. While it is being made, it has neither a zone nor a port.
      availabilityZone: (item.MultiAZ ? undefined : item.AvailabilityZone) ?? declared.availabilityZone,
      multiAz: item.MultiAZ,
      port: item.Port ?? declared.port,
      dbName: item.DBName,
      username: item.MasterUsername,
      ...hasOtherPassword && { password: undefined },
      parameterGroup: parameterGroup?.startsWith("default.") && parameterGroup !== declared.parameterGroup
        ? undefined
        : parameterGroup,
      backupRetentionPeriod: item.BackupRetentionPeriod,
      preferredBackupWindow: item.PreferredBackupWindow,
      preferredMaintenanceWindow: item.PreferredMaintenanceWindow,
      autoMinorVersionUpgrade: item.AutoMinorVersionUpgrade,
      deletionProtection: item.DeletionProtection,
      actual: {
        engineVersion: item.EngineVersion!,
        isRestartDue: Object.keys(pending).some((key) => !GENTLE.test(key)),
      },
    },
    outputs: {
      ...Endpoint && { address: Endpoint.Address, port: item.Port, endpoint: `${Endpoint.Address}:${item.Port}` },
      resourceId: item.DbiResourceId,
      passwordSecret: item.MasterUserSecret?.SecretArn,
    },
    pending: isResting(found) ? undefined : status,
    broken: status === "deleting"
      ? "It is being deleted."
      : FAILED.test(status)
      ? `Its status is ${status}.`
      : undefined,
  };
}

/** The pending changes that restart nothing. */
const GENTLE = /^(AllocatedStorage|Iops|StorageThroughput|MasterUserPassword|MultiAZ)$/;

/** A minor upgrade that RDS was allowed to make is no drift. */
function versionAsDeclared({ Engine = "", EngineVersion: version = "", ...item }: DBInstance, wanted?: string): string {
  if (wanted === undefined) return version;
  const wasUpgraded = item.AutoMinorVersionUpgrade && majorOf(Engine, version) === majorOf(Engine, wanted) &&
    compareVersions(version, wanted) > 0;
  return meets(version, wanted) || wasUpgraded ? wanted : version;
}

/** Storage that RDS grew by itself, or rounded up to its minimum increase of 10%, is not drift. */
function storageAsDeclared({ AllocatedStorage: size = 0, MaxAllocatedStorage = 0 }: DBInstance, wanted = 0): number {
  const most = Math.max(MaxAllocatedStorage, Math.ceil(wanted * 1.1));
  return wanted > 0 && size > wanted && size <= most ? wanted : size;
}

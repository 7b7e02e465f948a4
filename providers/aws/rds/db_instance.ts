import { declared } from "davit/provider";
import { whileNew } from "../core/calls.ts";
import { internetFor } from "../core/links.ts";
import { creationTags } from "../core/tagged.ts";
import { tagList } from "../core/tags.ts";
import { instances } from "./catalogs.ts";
import type { dbParameterGroup } from "./db_parameter_group.ts";
import { dbSubnetGroup } from "./db_subnet_group.ts";
import { defineRds, describe, nameFor } from "./define.ts";
import { BUSY, handlers, PATIENCE, releaseGroups, UNSEEN_GROUP } from "./instance_changes.ts";
import { outputs, props } from "./instance_schema.ts";
import { FAILED, view } from "./instance_view.ts";
import { rds } from "./service.ts";

export const dbInstance = defineRds({
  type: "aws.dbInstance",
  description: "A database server: private, encrypted and backed up by default. Its id is its name.",
  catalog: instances,
  props,
  outputs,
  loses: "its data (except for the final snapshot, if one is taken)",
  holdsData: async (ctx, { id }) =>
    (await describe(ctx, instances, id))?.DBInstanceStatus !== "deleting" && "It holds data",
  protection: {
    off: { deletionProtection: false },
    reason: (_, { props }) => props.deletionProtection && "It has deletion protection",
  },
  patience: PATIENCE,
  expand({ subnets, parameterGroup, tags }, part) {
    const group = declared(parameterGroup) && parameterGroup as ReturnType<typeof dbParameterGroup>;
    return {
      ...subnets &&
        { subnets: undefined, subnetGroup: part("subnets", dbSubnetGroup, { subnets: subnets as string[], tags }) },
      bootParameters: group ? [group.id, group.staticParameters] : parameterGroup,
    };
  },
  parts: [dbSubnetGroup],
  needs: {
    publiclyAccessible: (p, lookup) =>
      p.publiclyAccessible ? internetFor([lookup(p.subnetGroup)?.subnets ?? []].flat(), lookup) : [],
  },
  view,
  async create(ctx, intent) {
    const { props: p } = intent;
    // PostgreSQL's clients ask for the database of their user's name.
    const ownDatabase = p.engine === "postgres" && p.username !== "postgres" ? p.username : undefined;
    await rds(ctx, "CreateDBInstance", {
      DBInstanceIdentifier: nameFor(intent),
      Engine: p.engine,
      EngineVersion: p.engineVersion,
      DBInstanceClass: p.instanceClass,
      AllocatedStorage: p.allocatedStorage,
      MaxAllocatedStorage: p.maxAllocatedStorage,
      StorageType: p.storageType ?? "gp3",
      Iops: p.iops,
      StorageThroughput: p.storageThroughput,
      StorageEncrypted: p.storageEncrypted,
      KmsKeyId: p.kmsKey,
      DBSubnetGroupName: p.subnetGroup,
      VpcSecurityGroupIds: p.securityGroups.length > 0 ? p.securityGroups : undefined,
      PubliclyAccessible: p.publiclyAccessible,
      AvailabilityZone: p.availabilityZone,
      MultiAZ: p.multiAz,
      Port: p.port,
      DBName: p.dbName ?? ownDatabase,
      MasterUsername: p.username,
      ...p.password ? { MasterUserPassword: p.password } : { ManageMasterUserPassword: true },
      DBParameterGroupName: p.parameterGroup,
      BackupRetentionPeriod: p.backupRetentionPeriod,
      PreferredBackupWindow: p.preferredBackupWindow,
      PreferredMaintenanceWindow: p.preferredMaintenanceWindow,
      AutoMinorVersionUpgrade: p.autoMinorVersionUpgrade,
      DeletionProtection: p.deletionProtection,
      Tags: tagList(creationTags(ctx, intent)),
    }, { retry: whileNew(ctx, p.securityGroups, UNSEEN_GROUP) });
    return { id: nameFor(intent) };
  },
  sets: Object.values(handlers).flatMap(({ keys }) => keys),
  handlers,
  release: { securityGroups: releaseGroups },
  async delete(ctx, { id, token, props: { skipFinalSnapshot } }) {
    const { DBInstanceStatus: status = "deleting" } = await describe(ctx, instances, id) ?? {};
    if (status !== "deleting") {
      const snapshot = skipFinalSnapshot || FAILED.test(status) ? undefined : `${id}-final-${token.slice(0, 8)}`;
      await rds.remove(ctx, "DeleteDBInstance", {
        DBInstanceIdentifier: id,
        FinalDBSnapshotIdentifier: snapshot,
        SkipFinalSnapshot: !snapshot,
        DeleteAutomatedBackups: skipFinalSnapshot,
      }, { retry: BUSY, gone: /is already being deleted/ });
      if (snapshot) ctx.log(`Its data is kept in the snapshot ${snapshot}.`);
    }
    await ctx.untilGone();
  },
});

/** The changes that a database takes in place. */
import type { DBInstance, ModifyDBInstanceMessage } from "@aws-sdk/client-rds";
import { DavitError, equal, type Handler, type Subject, type Update } from "davit/provider";
import { whileNew } from "../core/calls.ts";
import type { Patience } from "../core/errors.ts";
import type { Aws, Ctx } from "../core/service.ts";
import { withLateArrivals } from "../core/sets.ts";
import { defaultGroupsOf } from "../ec2/network/security_group.ts";
import { instances, parameterGroups } from "./catalogs.ts";
import { describe } from "./define.ts";
import type { Outputs, Props } from "./instance_schema.ts";
import { compareVersions, isResting, majorOf, meets, withPending } from "./instance_view.ts";
import { rds } from "./service.ts";

type Change = Update<Props, Outputs>;
type Input = Omit<ModifyDBInstanceMessage, "DBInstanceIdentifier">;

export const PATIENCE = 80 * 60_000;

export const BUSY: Patience = {
  on: /^InvalidDBInstanceState(?!.*stopped)/,
  minutes: 60,
  why: "the database to be available",
};

export const UNSEEN_GROUP = /^Invalid.*security group/i;

/**
 * Waits until the database is at rest. The status can still be "available" just after a change, so `isDone` checks the
 * change itself.
 */
function untilResting(ctx: Ctx, id: string, isDone: (item: DBInstance) => boolean = () => true): Promise<DBInstance> {
  return ctx.poll(`${id} to be available`, async () => {
    const item = await describe(ctx, instances, id);
    if (!item) throw new DavitError(`${id} has disappeared.`);
    if (item.DBInstanceStatus === "upgrade-failed") {
      throw new DavitError(`The upgrade of ${id} failed. See its events.`);
    }
    return isResting(item) && isDone(item) && item;
  }, PATIENCE);
}

/** `ApplyImmediately` also applies what others have left for the maintenance window, so it is sent only if needed. */
async function modify(ctx: Ctx, DBInstanceIdentifier: string, input: Input): Promise<DBInstance> {
  const retry = [BUSY, ...whileNew(ctx, input.VpcSecurityGroupIds ?? [], UNSEEN_GROUP)];
  await rds(ctx, "ModifyDBInstance", { DBInstanceIdentifier, ...input }, { retry });
  const sent = new Map(Object.entries({ ...input, Port: input.DBPortNumber }));
  return await untilResting(
    ctx,
    DBInstanceIdentifier,
    ({ PendingModifiedValues = {}, VpcSecurityGroups = [], DBParameterGroups = [], ...item }) =>
      Object.keys(PendingModifiedValues).every((key) => sent.get(key) === undefined) &&
      VpcSecurityGroups.every(({ Status }) => Status === "active") &&
      DBParameterGroups.every(({ ParameterApplyStatus }) => ParameterApplyStatus !== "applying") &&
      (input.DBPortNumber ?? item.Endpoint?.Port) === item.Endpoint?.Port &&
      (!input.ManageMasterUserPassword || item.MasterUserSecret !== undefined),
  );
}

function ifChanged<K extends keyof Props>({ props, changed }: Change, key: K): Props[K] | undefined {
  return changed(key) ? props[key] : undefined;
}

/** Sets the security groups to what `edit` makes of them. A database with none has its VPC's default one. */
async function regroup(ctx: Ctx, id: string, edit: (now: string[]) => string[]): Promise<void> {
  const { VpcSecurityGroups = [], DBSubnetGroup } = await untilResting(ctx, id);
  const fallback = await defaultGroupsOf(ctx, DBSubnetGroup!.VpcId!);
  const now = VpcSecurityGroups.map((each) => each.VpcSecurityGroupId!);
  const groups = edit(equal(now, fallback) ? [] : now);
  await modify(ctx, id, { VpcSecurityGroupIds: groups.length > 0 ? groups : fallback });
}

export function releaseGroups(ctx: Ctx, { id }: Subject<Props, Outputs>, going: string[]): Promise<void> {
  return regroup(ctx, id, (now) => now.filter((group) => !going.includes(group)));
}

/** Brings the version and the parameter group up to date in one call, as a major upgrade demands. */
async function upgrade(ctx: Ctx, { id, props, changed }: Change): Promise<void> {
  let item = await untilResting(ctx, id);
  const running = item.EngineVersion!;
  const { engineVersion = running, engine } = props;
  const isUpgrade = compareVersions(engineVersion, running) > 0;
  const group = item.DBParameterGroups?.[0]?.DBParameterGroupName;
  const wanted = changed("parameterGroup") ? props.parameterGroup ?? await defaultGroupLike(ctx, group!) : group;
  if (isUpgrade || wanted !== group) {
    item = await modify(ctx, id, {
      DBParameterGroupName: wanted === group ? undefined : wanted,
      ...isUpgrade && {
        EngineVersion: engineVersion,
        AllowMajorVersionUpgrade: majorOf(engine, engineVersion) !== majorOf(engine, running),
        ApplyImmediately: true,
      },
    });
  }
  // The status can lag behind an edit of the group, so it is trusted only after an upgrade, which has restarted it.
  const isStale = isUpgrade
    ? item.DBParameterGroups?.[0]?.ParameterApplyStatus === "pending-reboot"
    : changed("parameterGroup") || changed("bootParameters");
  if (!isStale) return;
  await rds(ctx, "RebootDBInstance", { DBInstanceIdentifier: id }, { retry: BUSY });
  await untilResting(ctx, id);
}

async function defaultGroupLike(ctx: Ctx, group: string): Promise<string> {
  return `default.${(await describe(ctx, parameterGroups, group))!.DBParameterGroupFamily}`;
}

const setsOffRestart = ({ actual }: Partial<Props>): boolean => Boolean(actual?.isRestartDue);

export const handlers: Record<string, Handler<Props, Outputs, Aws>> = {
  password: {
    keys: ["password"],
    affects: ["passwordSecret"],
    async run(ctx, { id, props: { password } }) {
      const isManaged = (await untilResting(ctx, id)).MasterUserSecret !== undefined;
      if (isManaged && !password) return;
      const ManageMasterUserPassword = password ? (isManaged ? false : undefined) : true;
      await modify(ctx, id, { MasterUserPassword: password, ManageMasterUserPassword });
    },
  },
  settings: {
    keys: [
      "publiclyAccessible",
      "preferredBackupWindow",
      "preferredMaintenanceWindow",
      "autoMinorVersionUpgrade",
      "deletionProtection",
    ],
    run: async (ctx, update) =>
      void await modify(ctx, update.id, {
        PubliclyAccessible: ifChanged(update, "publiclyAccessible"),
        PreferredBackupWindow: ifChanged(update, "preferredBackupWindow"),
        PreferredMaintenanceWindow: ifChanged(update, "preferredMaintenanceWindow"),
        AutoMinorVersionUpgrade: ifChanged(update, "autoMinorVersionUpgrade"),
        DeletionProtection: ifChanged(update, "deletionProtection"),
      }),
  },
  securityGroups: {
    keys: ["securityGroups"],
    run: (ctx, { id, planned, props }) =>
      regroup(ctx, id, (now) => withLateArrivals(now, planned.securityGroups, props.securityGroups)),
  },
  backups: {
    keys: ["backupRetentionPeriod"],
    reboots: (before, after) => !before.backupRetentionPeriod || !after.backupRetentionPeriod,
    run: async (ctx, { id, before, props: { backupRetentionPeriod } }) =>
      void await modify(ctx, id, {
        BackupRetentionPeriod: backupRetentionPeriod,
        ApplyImmediately: !before.backupRetentionPeriod || !backupRetentionPeriod,
      }),
  },
  parameters: { keys: ["parameterGroup", "bootParameters"], reboots: true, run: upgrade },
  version: {
    keys: ["engineVersion"],
    after: ["parameters"],
    neverReplaces: true,
    accepts({ actual }, { engineVersion: wanted }) {
      const running = actual?.engineVersion;
      return !running || !wanted || meets(running, wanted) || compareVersions(wanted, running) > 0
        ? "update"
        : { refuse: `It runs ${running}, and RDS cannot go back to ${wanted}. Declare ${running} or a later version.` };
    },
    reboots: ({ actual }, { engineVersion = "" }) => !actual || !meets(actual.engineVersion, engineVersion),
    // If the parameter group changed too, the handler above has done this already.
    run: (ctx, update) => upgrade(ctx, { ...update, changed: () => false }),
  },
  instanceClass: {
    keys: ["instanceClass"],
    after: ["version"],
    reboots: true,
    run: async (ctx, { id, props }) =>
      void await modify(ctx, id, { DBInstanceClass: props.instanceClass, ApplyImmediately: true }),
  },
  port: {
    keys: ["port"],
    reboots: true,
    affects: ["port", "endpoint"],
    run: async (ctx, { id, props }) => void await modify(ctx, id, { DBPortNumber: props.port }),
  },
  multiAz: {
    keys: ["multiAz"],
    reboots: setsOffRestart,
    run: async (ctx, { id, props }) => void await modify(ctx, id, { MultiAZ: props.multiAz, ApplyImmediately: true }),
  },
  // Last, since RDS then optimises the storage for hours, and takes few other changes meanwhile.
  storage: {
    keys: ["allocatedStorage", "maxAllocatedStorage", "storageType", "iops", "storageThroughput"],
    neverReplaces: true,
    accepts: ({ allocatedStorage: size = 0 }, { allocatedStorage }) =>
      allocatedStorage >= size ? "update" : { refuse: `Its storage cannot shrink. Declare ${size} or more.` },
    reboots: (before, after) =>
      setsOffRestart(before) || (before.storageType === "standard") !== (after.storageType === "standard"),
    async run(ctx, update) {
      const { id, props, wants, changed } = update;
      const now = withPending(await untilResting(ctx, id));
      const AllocatedStorage = Math.max(props.allocatedStorage, now.AllocatedStorage!);
      const isResized = AllocatedStorage > now.AllocatedStorage! ||
        (["storageType", "iops", "storageThroughput"] as const).some(changed);
      if (!isResized && !changed("maxAllocatedStorage")) return;
      await modify(ctx, id, {
        // A limit that equals the size turns growth off.
        MaxAllocatedStorage: changed("maxAllocatedStorage") ? props.maxAllocatedStorage ?? AllocatedStorage : undefined,
        ...isResized && {
          AllocatedStorage,
          StorageType: ifChanged(update, "storageType"),
          // RDS wants these again with every size, but refuses them for a small gp3 volume.
          Iops: wants("iops") || props.storageType?.startsWith("io") ? props.iops : undefined,
          StorageThroughput: wants("storageThroughput") ? props.storageThroughput : undefined,
          ApplyImmediately: true,
        },
      });
    },
  },
};

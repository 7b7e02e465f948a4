import { RDS } from "@aws-sdk/client-rds";
import { type Plan, text } from "davit";
import * as aws from "davit/aws";
import * as random from "davit/random";
import { assert } from "../../harness/assert.ts";
import { actions } from "../../harness/project.ts";
import { databaseNetwork, SMALL } from "./contracts/rds.ts";
import { passwordOf } from "./read_back/rds.ts";
import { startAwsProject } from "./support.ts";

type Edit = Partial<Parameters<typeof aws.dbInstance>[1]>;

const ADDRESS = "aws.dbInstance.main";
const DBInstanceIdentifier = "orders";

const database = (edit: Edit = {}, cidr?: string) => () => ({
  db: aws.dbInstance("main", { ...SMALL, name: "orders", subnets: databaseNetwork(cidr).subnets, ...edit }),
});

const needsOf = ({ changes }: Plan) => changes.find(({ address }) => address === ADDRESS)!.needs;

async function start() {
  const project = await startAwsProject();
  const rds = project.cloud.client(RDS);
  const live = async () => (await rds.describeDBInstances({ DBInstanceIdentifier })).DBInstances![0];
  const snapshots = async () => (await rds.describeDBSnapshots({ SnapshotType: "manual" })).DBSnapshots!;
  return { ...project, rds, live, snapshots };
}

Deno.test("a database is private, encrypted and backed up, and leaves a snapshot and its backups", async () => {
  await using project = await start();
  await project.deploy(database());
  const db = await project.live();
  assert.deepEqual(
    [db.PubliclyAccessible, db.StorageEncrypted, db.BackupRetentionPeriod, db.DBName],
    [false, true, 7, "app"],
  );
  assert.equal((await project.show(ADDRESS)).outputs.passwordSecret, db.MasterUserSecret!.SecretArn);

  await project.deploy(database({ deletionProtection: true }));
  await assert.rejects(project.destroy(), { kind: "refused", message: /deletion protection/ });
  await project.destroy(database({ deletionProtection: false }));
  assert.match((await project.snapshots())[0].DBSnapshotIdentifier!, /^orders-final-\w{8}$/);
  assert.equal((await project.rds.describeDBSnapshots({ SnapshotType: "automated" })).DBSnapshots!.length, 1);

  await project.deploy(database({ skipFinalSnapshot: true }));
  await project.destroy();
  assert.deepEqual([(await project.snapshots()).length, await project.cloud.inventory()], [1, []]);
});

Deno.test("an edit that would replace a database is refused until --replace names it, in a cascade too", async () => {
  await using project = await start();
  await project.deploy(database());
  const refused = (reason: RegExp) => ({ kind: "refused", message: reason });
  await assert.rejects(
    project.plan(database({ username: "shop" })),
    refused(/username.*--replace aws.dbInstance.main/s),
  );
  await assert.rejects(project.plan(database({}, "10.1")), refused(/main\[subnets\] is replaced/));
  await assert.rejects(project.plan(database(), { replace: ["aws.vpc.main"] }), refused(/--replace aws.dbInstance/));
  await assert.rejects(project.plan(database(), { replace: ["aws.subnet.a"] }), refused(/--replace aws.dbInstance/));
  const withoutItsZone = () => {
    const { subnets } = databaseNetwork();
    return { subnets, db: aws.dbInstance("main", { ...SMALL, name: "orders", subnets: subnets.slice(1) }) };
  };
  await assert.rejects(project.plan(withoutItsZone), refused(/--replace aws.dbInstance/));

  await project.apply(database({}, "10.1"), { replace: [ADDRESS] });
  assert.deepEqual([(await project.snapshots()).length, (await project.plan(database({}, "10.1"))).changes], [1, []]);
});

Deno.test('version "16", minor upgrades and grown storage are no drift, and nothing goes back', async () => {
  await using project = await start();
  await project.deploy(database({ engineVersion: "16" }));
  assert.equal((await project.live()).EngineVersion, "16.4");
  const code = database({ engineVersion: "16.4", maxAllocatedStorage: 100 });
  assert.deepEqual(needsOf(await project.deploy(code)), []);
  const byItself = { EngineVersion: "16.10", AllocatedStorage: 60, ApplyImmediately: true };
  await project.rds.modifyDBInstance({ DBInstanceIdentifier, ...byItself });
  assert.deepEqual([(await project.plan(code)).changes, (await project.check(code)).drift], [[], []]);
  await assert.rejects(project.plan(database({ engineVersion: "15" })), /runs 16.10, and RDS cannot go back to 15/);
  await assert.rejects(project.plan(database({ allocatedStorage: 10 })), /cannot shrink/);

  await project.deploy(database({ engineVersion: "17", allocatedStorage: 30, maxAllocatedStorage: 100 }));
  const { EngineVersion, AllocatedStorage } = await project.live();
  assert.deepEqual([EngineVersion, AllocatedStorage], ["17.4", 60]);
  await project.deploy(database({ engineVersion: "17", allocatedStorage: 60 }));
});

Deno.test("only what restarts a database needs permission to, and others' deferred changes are not set off", async () => {
  await using project = await start();
  await project.deploy(database({ engineVersion: "16" }));
  const needs = async (edit: Edit) => needsOf(await project.plan(database(edit))).join();
  const restarting = [{ instanceClass: "db.m7g.large" }, { engineVersion: "17" }, { port: 5433 }];
  for (const edit of [...restarting, { backupRetentionPeriod: 0 }]) assert.equal(await needs(edit), "reboot");
  const gentle = { backupRetentionPeriod: 30, password: "another-one", deletionProtection: true };
  assert.equal(await needs({ ...gentle, allocatedStorage: 40, multiAz: true }), "");

  await project.rds.modifyDBInstance({ DBInstanceIdentifier, EngineVersion: "16.9" });
  assert.equal(await needs({ allocatedStorage: 40 }), "reboot");
  await project.deploy(database(gentle));
  assert.equal((await project.live()).EngineVersion, "16.4");
});

Deno.test("a static parameter restarts the database in the same apply, and a dynamic one does not", async () => {
  await using project = await start();
  const code = (parameters: Record<string, number>) => () =>
    database({ parameterGroup: aws.dbParameterGroup("main", { family: "postgres16", parameters }) })();
  const many = Object.fromEntries(Array.from({ length: 25 }, (_, n) => [`custom.n${n}`, n]));
  await project.deploy(code({ ...many, work_mem: 4096, max_connections: 50 }));
  const dynamic = await project.deploy(code({ work_mem: 8192, max_connections: 50 }));
  assert.deepEqual([actions(dynamic), project.cloud.count("RebootDBInstance")], [
    ["update aws.dbParameterGroup.main"],
    0,
  ]);

  project.cloud.calls.length = 0;
  assert.deepEqual(needsOf(await project.deploy(code({ work_mem: 8192 }))), ["reboot"]);
  assert.deepEqual(
    project.cloud.calls.filter(({ mutating }) => mutating).map(({ action }) => action),
    ["ResetDBParameterGroup", "RebootDBInstance"],
  );
});

Deno.test("a database that is there already is taken only by adopt, which gives it the declared password", async () => {
  await using project = await start();
  const around = () => ({
    group: aws.dbSubnetGroup("main", { name: "main", subnets: databaseNetwork().subnets }),
    password: random.password("db", {}).value,
  });
  await project.deploy(around);
  await project.rds.createDBInstance({
    DBInstanceIdentifier,
    Engine: "postgres",
    DBInstanceClass: SMALL.instanceClass,
    MasterUsername: "app",
    MasterUserPassword: "their-password",
    DBSubnetGroupName: "main",
  });
  const code = (adopt?: true) => () => {
    const { group: subnetGroup, password } = around();
    return { password, db: aws.dbInstance("main", { ...SMALL, name: "Orders", subnetGroup, password }, { adopt }) };
  };
  await assert.rejects(project.apply(code()), /orders exists already/);
  await project.deploy(code(true));
  assert.equal(await passwordOf(project.cloud, "orders"), (await project.outputs()).password);
});

Deno.test("a security group that must go first is let go of, and the database stays", async () => {
  await using project = await start();
  const code = (description: string) => () => {
    const { vpc, subnets } = databaseNetwork();
    const securityGroups = [aws.securityGroup("db", { vpc, groupName: "db", description })];
    return { db: aws.dbInstance("main", { ...SMALL, subnets, securityGroups }) };
  };
  await project.deploy(code("one"));
  assert.deepEqual(actions(await project.deploy(code("two"))), ["replace aws.securityGroup.db", `update ${ADDRESS}`]);
});

Deno.test("a plan reads all databases in one call", async () => {
  await using project = await start();
  const code = () => {
    const subnetGroup = aws.dbSubnetGroup("main", { subnets: databaseNetwork().subnets });
    return { all: ["a", "b", "c", "d"].map((name) => aws.dbInstance(name, { ...SMALL, subnetGroup })) };
  };
  await project.apply(code);
  project.cloud.calls.length = 0;
  assert.deepEqual([(await project.plan(code)).changes, project.cloud.count("DescribeDBInstances")], [[], 1]);
});

Deno.test("a size and a static parameter that only apply can tell change the database in place, at once", async () => {
  await using project = await start();
  const code = (length: number) => () => {
    const size = random.id("size", { length }).value.map((value) => value.length * 5);
    const parameterGroup = aws.dbParameterGroup("main", {
      family: "postgres16",
      parameters: { max_connections: size },
    });
    return database({ allocatedStorage: size, parameterGroup })();
  };
  await project.deploy(code(4));
  assert.deepEqual(needsOf(await project.deploy(code(8))), ["reboot"]);
  assert.deepEqual([(await project.live()).AllocatedStorage, project.cloud.count("RebootDBInstance")], [40, 1]);
  await assert.rejects(project.apply(code(6)), /cannot shrink/);
});

Deno.test("random values come back with lost state, so nothing is replaced and the password stays", async () => {
  await using project = await start();
  const code = () => {
    const suffix = random.id("suffix", {}).value;
    const password = random.password("db", {}).value;
    const { db } = database({ name: text`Orders-${suffix}`, password })();
    return [
      aws.parameter("url", { value: text`postgres://app:${password}@${db.endpoint}/app` }),
      aws.bucketObject("key", {
        bucket: aws.bucket("assets", { name: text`cafe${suffix}` }),
        key: suffix,
        content: "",
      }),
    ];
  };
  await project.deploy(code);
  const before = await project.cloud.inventory();
  const password = (await project.show("random.password.db")).outputs.value as string;
  await using lost = await project.open(code, { state: project.folder.at("new.db") });
  const recovery = await lost.recoverState();
  assert.deepEqual(recovery.unrecovered, []);
  const plan = await lost.plan();
  assert.deepEqual(actions(plan), [`update ${ADDRESS}`]);
  assert.equal(plan.changes[0].reason, "state was recovered, and password cannot be read back");
  assert.deepEqual((await lost.check()).unfinished.map(({ what }) => what), [plan.changes[0].reason]);
  assert.ok((await lost.list()).every(({ status }) => status === "ready"));
  await lost.apply(plan);
  assert.deepEqual([await project.cloud.inventory(), (await lost.plan()).changes], [before, []]);
  assert.ok(!JSON.stringify([recovery, plan, await lost.exportState()]).includes(password));
});

/** The contracts that run on the stand-ins and on the guest alike. They read back with the machine's own tools. */
import * as ssh from "davit/ssh";
import { type Contract, contract, trace } from "davit/testing";
import { briskClock } from "../support.ts";
import { lines, LIST_PACKAGES, type Machine, publicKey, unitRunning } from "./machine.ts";

const ONE_MACHINE = { host: "There is one machine.", "read back host": "There is one machine." };
const UNITS = "$DAVIT_ROOT/etc/systemd/system";

export function systemContracts(start: () => Promise<Machine>): Contract[] {
  /** @param list Prints the inventory. */
  const setUp = (list: string) => async () => {
    const machine = await start();
    const inventory = async () => lines(await machine.root(`cd ${machine.scratch} && ${list}`)).sort();
    return { ...machine, options: { env: {}, clock: briskClock }, inventory };
  };
  const withAccounts = setUp("getent passwd; getent group");

  return [
    contract({
      type: ssh.package,
      setUp: setUp(`${LIST_PACKAGES}; ls $DAVIT_ROOT/var/lib/davit 2>/dev/null | grep ^package || :`),
      scenario: ({ host: declare }) => {
        const host = declare();
        return {
          fixtures: host,
          props: { host, names: ["sample-one"], versions: { "sample-one": "2.0" }, purge: true },
          updates: [{ names: ["sample-one", "sample-three"], versions: { "sample-one": "1.0" } }],
        };
      },
      async readBack({ root }) {
        const rows = lines(await root(`${LIST_PACKAGES} | grep '^sample-.* installed' | grep -v ^sample-lib`))
          .map((row) => row.split(" "));
        const versions = Object.fromEntries(rows.map(([name, , version]) => [name, version]));
        return { names: Object.keys(versions), versions };
      },
      exempt: ONE_MACHINE,
    }),
    contract({
      type: ssh.group,
      setUp: withAccounts,
      restoresAdopted: true,
      scenario: ({ host: declare }) => {
        const host = declare();
        return {
          fixtures: host,
          props: { host, name: "crew", gid: 3001 },
          updates: [{ gid: 3002 }],
          replacements: [{ name: "band", gid: 3003 }],
        };
      },
      async readBack({ root }, _id, { props }) {
        const [name, , gid] = (await root(`getent group ${props.name}`)).split(":");
        return { name, gid };
      },
      exempt: ONE_MACHINE,
    }),
    contract({
      type: ssh.user,
      setUp: withAccounts,
      restoresAdopted: true,
      scenario: ({ host: declare, scratch }) => {
        const host = declare();
        return {
          fixtures: host,
          props: { host, name: "ann", uid: 3101, home: `${scratch}/ann`, authorizedKeys: [publicKey("one")] },
          updates: [
            {
              ...{ uid: 3102, group: "users", groups: ["adm"], shell: "/bin/bash", home: `${scratch}/new` },
              authorizedKeys: [publicKey("two"), publicKey("three")],
            },
          ],
          drift: { shell: "/bin/sh", groups: [], authorizedKeys: [publicKey("two")] },
          replacements: [{ name: "bob", uid: 3103, home: `${scratch}/bob`, group: undefined }],
        };
      },
      async readBack({ root }, _id, { props }) {
        const [entry, groups, keys] = (await root(
          `getent passwd ${props.name}; echo --; id -Gn ${props.name}; echo --; cat ${props.home}/.ssh/authorized_keys`,
        )).split("\n--\n");
        const [[name, , uid, , , home, shell], [group, ...more]] = [entry.split(":"), groups.split(/\s+/)];
        return { name, uid, home, shell, group, groups: more, authorizedKeys: lines(keys) };
      },
      exempt: ONE_MACHINE,
    }),
    contract({
      type: ssh.service,
      setUp: setUp(`find ${UNITS} ! -type d`),
      scenario: ({ host: declare }) => {
        const host = declare();
        return {
          fixtures: host,
          props: { host, name: "idle", unit: unitRunning("/bin/sleep 1000000"), triggers: [1], settleTime: 0 },
          updates: [{ enabled: false, running: false }, {
            unit: unitRunning("/bin/sleep 2000000"),
            running: true,
            triggers: [2],
          }],
          drift: { enabled: true, running: false },
          replacements: [{ name: "other", enabled: true }],
        };
      },
      async readBack({ root }, _id, { props: { name } }) {
        const [shown, unit] = (await root(`systemctl show ${name}.service; echo --; cat ${UNITS}/${name}.service`))
          .split("\n--\n");
        const state = Object.fromEntries(lines(shown).map((row) => row.split("=")));
        return {
          name: state.Id.replace(".service", ""),
          unit,
          enabled: state.UnitFileState === "enabled",
          running: state.ActiveState === "active",
          triggers: trace(state.InvocationID),
        };
      },
      exempt: { ...ONE_MACHINE, "drift triggers": "A restart leaves no mark of its reason." },
    }),
    contract({
      type: ssh.folder,
      setUp: setUp("find . -exec stat -c '%n %a %u %g' {} +"),
      restoresAdopted: true,
      scenario: ({ host: declare, scratch, canChown }) => {
        const host = declare();
        const [owner, group] = canChown ? ["4242", "4243"] : [String(Deno.uid()), String(Deno.gid())];
        return {
          fixtures: host,
          props: { host, sudo: true, path: `${scratch}/data`, mode: 0o2770 },
          updates: [{ mode: 0o750, owner, group }],
          replacements: [{ path: `${scratch}/other` }],
        };
      },
      async readBack({ root }, _id, { props }) {
        const [path, mode, owner, group] = (await root(`stat -c '%n %a %u %g' ${props.path}`)).trim().split(" ");
        return { path, mode: parseInt(mode, 8), owner, group };
      },
      exempt: ONE_MACHINE,
    }),
    contract({
      type: ssh.link,
      setUp: setUp("find . -exec stat -c %N {} +"),
      restoresAdopted: true,
      scenario: ({ host: declare, scratch }) => {
        const host = declare();
        return {
          fixtures: host,
          props: { host, sudo: true, path: `${scratch}/tool`, target: "/tmp" },
          updates: [{ target: "../nowhere" }],
          replacements: [{ path: `${scratch}/other` }],
        };
      },
      readBack: async ({ root }, _id, { props: { path } }) => ({
        path,
        target: (await root(`readlink ${path}`)).trim(),
      }),
      exempt: ONE_MACHINE,
    }),
  ];
}

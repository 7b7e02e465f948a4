/** The commands of each package manager, as script text. None of them asks a question. */
import { line } from "./notes.ts";

export interface Wanted {
  readonly name: string;
  readonly version?: string;
}

export interface Manager {
  /** Prints `NAME STATUS VERSION` for each package. */
  readonly list: string;
  /** Finishes an installation that was cut off. It reports a lock that is held. */
  readonly recover: string;
  readonly refresh: string;
  /** Prints the names of all that `install` would bring, dependencies included. */
  additions(wanted: readonly Wanted[]): string;
  /** Fails rather than remove a package that conflicts. */
  install(wanted: readonly Wanted[]): string;
  /** Marks `released` as automatically installed and `held` as manually, and prints the packages that nothing needs. */
  unneeded(released: readonly string[], held: readonly string[]): string;
  /** Fails rather than take along a package that depends on them. */
  remove(names: readonly string[]): string;
  /** Deletes the configuration and data that removed packages have left. */
  purge(names: readonly string[]): string;
}

/** What apt, dpkg, dnf and rpm say while another process installs. */
export const LOCKED =
  /Could not get lock|Unable to (acquire|lock) |lock(ed| was locked) by another process|(create|obtain).* transaction lock/;

const UNATTENDED = "export DEBIAN_FRONTEND=noninteractive APT_LISTCHANGES_FRONTEND=none NEEDRESTART_SUSPEND=1 " +
  "UCF_FORCE_CONFFOLD=1";

function aptInstall(wanted: readonly Wanted[]): string {
  // Without Pattern-Only, a name with "." or "+" that matches no package is taken for a regular expression.
  const options = "-o APT::Cmd::Pattern-Only=true -o Dpkg::Use-Pty=0 " +
    "-o Dpkg::Options::=--force-confdef -o Dpkg::Options::=--force-confold";
  const specs = wanted.map(({ name, version }) => version ? `${name}=${version}` : name);
  return `apt-get install -q --yes --no-remove --allow-downgrades ${options} ${line(...specs)}`;
}

function ifAny(command: string, names: readonly string[]): string {
  return names.length > 0 ? `${command} ${line(...names)}` : ":";
}

const apt: Manager = {
  list: "dpkg-query --show --showformat '${Package} ${db:Status-Status} ${Version}\\n'",
  recover: `${UNATTENDED}\ndpkg --force-confdef --force-confold --configure --pending`,
  refresh: "apt-get update -q",
  additions: (wanted) =>
    `plan=$(${aptInstall(wanted)} --simulate) || { echo "$plan" >&2; exit 1; }
echo "$plan" | sed -n 's/^Inst \\([^ :]*\\).*/\\1/p'`,
  install: (wanted) => `${UNATTENDED}\n${aptInstall(wanted)}`,
  unneeded: (released, held) =>
    `${ifAny("apt-mark auto", released)} >&2
${ifAny("apt-mark manual", held)} >&2
plan=$(apt-get autoremove --simulate -o APT::AutoRemove::SuggestsImportant=0 -o APT::AutoRemove::RecommendsImportant=0)
echo "$plan" | sed -n 's/^Remv \\([^ :]*\\).*/\\1/p'`,
  remove: (names) => `${UNATTENDED}\n${ifAny("dpkg --remove", names)}`,
  purge: (names) => `${UNATTENDED}\n${ifAny("dpkg --purge", names)}`,
};

function dnfInstall(wanted: readonly Wanted[]): string {
  return `dnf install ${line(...wanted.map(({ name, version }) => version ? `${name}-${version}` : name))}`;
}

const dnf: Manager = {
  list: "rpm --query --all --queryformat '%{NAME} installed %{EVR}\\n'",
  // dnf waits for its own lock, and renews its lists when they are old.
  recover: ":",
  refresh: ":",
  // It exits with 1 after its table too, so only a missing table means failure.
  additions: (wanted) =>
    `plan=$(${dnfInstall(wanted)} --assumeno 2>&1) || case $plan in *'Transaction Summary'*) ;; *)
  echo "$plan" >&2; exit 1
esac
echo "$plan" | awk '/^[^ ]/ { listed = /^Installing/ } listed && /^ [^ ]/ { print $1 }'`,
  install: (wanted) => `${dnfInstall(wanted)} --assumeyes`,
  // dnf 5 has other words for the marks.
  unneeded: (released, held) =>
    `{ ${ifAny("dnf --assumeyes mark remove", released)} || ${ifAny("dnf --assumeyes mark dependency", released)}; } >&2
{ ${ifAny("dnf --assumeyes mark install", held)} || ${ifAny("dnf --assumeyes mark user", held)}; } >&2
dnf repoquery --quiet --unneeded --queryformat '%{name}\\n'`,
  remove: (names) => `${ifAny("rpm --erase --test", names)}\n${ifAny("dnf remove --assumeyes --noautoremove", names)}`,
  purge: () => ":",
};

export const MANAGERS: Readonly<Record<string, Manager>> = { apt, dnf };

/** Prints the name of the machine's manager on one line, and then its `list`. Either may be installed on both kinds. */
export const LIST_PACKAGES = `if [ -s "$root/var/lib/dpkg/status" ] && command -v apt-get >/dev/null; then
  echo apt; ${apt.list}
elif command -v dnf >/dev/null; then
  echo dnf; ${dnf.list}
else
  echo 'the machine has neither apt nor dnf. Install its packages with an ssh.command.'; exit 1
fi`;

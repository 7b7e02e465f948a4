/** The shell text that the transport itself sends. */
import type { ProcessGroup } from "./frame.ts";
import { quote } from "./quote.ts";

/** `true` for root, or a user's name. */
export type Sudo = boolean | string;

/** A command line that has `sh` run `line`. Anyone on the host can see it. */
export function withSudo(sudo: Sudo, line: string): string {
  const prefix = sudo === false ? "" : `sudo -n ${sudo === true ? "" : `-u ${quote(sudo)} `}-- `;
  return `${prefix}sh -c ${quote(line)}`;
}

/** For what the user types. With SHLVL raised, bash does not read its start-up file a second time. */
export function inLoginShell(line: string): string {
  return `SHLVL=2 exec "\${SHELL:-sh}" -c ${quote(` ${line}`)}`;
}

/** A script that sends the group SIGTERM. It exits at once if the leader has gone: its id may be another's by now. */
export function terminateScript({ id, mark }: ProcessGroup, sudo: Sudo): string {
  const asOwner = sudo === false ? "" : withSudo(sudo, `kill -s "$1" -- -${id}`) + ` sh "$1";`;
  return `{ cat /proc/${id}/cmdline || ps -ww -o args= -p ${id}; } 2>/dev/null | grep -q ${mark} || exit 0
signal() { { ${asOwner} kill -s "$1" -- -${id}; } 2>/dev/null; }
signal TERM`;
}

/**
 * A script that ends the group, with SIGKILL after five seconds, and succeeds only if nothing is left of it. A process
 * that moved to another group of the session gets no signal, but counts as left. A zombie does not.
 */
export function stopScript(group: ProcessGroup, sudo: Sudo): string {
  const { id } = group;
  return `${terminateScript(group, sudo)}
running() {
  if [ -e /proc/self/stat ]
  then cat /proc/[0-9]*/stat 2>/dev/null | grep -Eq '[)] [^ZX] [0-9]+ ([0-9]+ )?${id} ' && return
    LC_ALL=C kill -s 0 -- -${id} 2>&1 | grep -q permitted
  else ps -A -o pgid= -o stat= | grep -Eq '^ *${id} +[^Z ]'
  fi
}
for second in 1 2 3 4 5 6 7 8; do
  running || exit 0
  [ $second != 6 ] || signal KILL
  sleep 1
done
exit 1`;
}

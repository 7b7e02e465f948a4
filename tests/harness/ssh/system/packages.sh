# apt and dnf over $root/repository. An installed package is the file $root/packages/NAME: "VERSION MARK DEPENDENCY".
# The lock is held for as many calls as $root/lock has lines.
set -e
cd "$root/packages"
fail() { echo "E: $*" >&2; exit 100; }
line="$program $*" words=
while [ $# -gt 0 ]; do
  case $1 in -o | --showformat | --queryformat) shift ;; -*) ;; *) words="$words $1" ;; esac
  shift
done
set -- $words

lock() {
  [ -s ../lock ] || return 0
  sed -i.old 1d ../lock
  fail "Could not get lock /var/lib/dpkg/lock-frontend. It is held by process 1 (cloud-init)"
}
# Prints "NAME VERSION MARK DEPENDENCY" for each package that an installation brings.
plan() {
  for spec; do
    found=$(awk -v spec="$spec" '$1 == spec || $1 "=" $2 == spec || $1 "-" $2 == spec { row = $0 } END { print row }' ../repository)
    [ -n "$found" ] || fail "Unable to locate package $spec"
    set -- $found
    [ -z "$3" ] || [ -e "$3" ] || echo "$3 1.0 auto"
    echo "$1 $2 manual $3"
  done
}
mark() { to=$1; shift; for name; do read -r version _ needs <"$name"; echo "$version $to $needs" >"$name"; done; }
unneeded() {
  for name in *; do
    grep -qs ' auto' "$name" || continue
    grep -qs " manual $name\$" ./* || echo "$1$name"
  done
}
check() {
  for name; do
    for user in $(grep -ls " $name\$" *); do case " $* " in *" $user "*) ;; *) fail "$user depends on $name" ;; esac; done
  done
}

case $line in
dpkg-query* | "rpm --query"*) for name in *; do [ ! -f "$name" ] || { read -r version _ <"$name"; echo "$name installed $version"; }; done ;;
*--configure* | "apt-get update"*) lock ;;
"apt-get install"*--simulate) shift; rows=$(plan "$@"); echo "$rows" | sed 's/^/Inst /' ;;
"dnf install"*--assumeno) shift; rows=$(plan "$@"); printf 'Installing:\n%s\n\nTransaction Summary\n' "$(echo "$rows" | sed 's/^/ /')"; exit 1 ;;
"apt-get install"*--yes* | "dnf install"*--assumeyes)
  [ $program = dnf ] || [ "$DEBIAN_FRONTEND" = noninteractive ] || fail "a question was asked"
  lock; shift; rows=$(plan "$@")
  echo "$rows" | while read -r name rest; do echo "$rest" >"$name"; done ;;
apt-mark*) mark "$@" ;;
"dnf --assumeyes mark remove"*) shift 2; mark auto "$@" ;;
"dnf --assumeyes mark install"*) shift 2; mark manual "$@" ;;
"apt-get autoremove --simulate"*) unneeded "Remv " ;;
"dnf repoquery"*--unneeded*) unneeded ;;
"rpm --erase --test"*) check "$@" ;;
"dnf remove --assumeyes"*) shift; rm "$@" ;;
"dpkg --remove"* | "dpkg --purge"*) lock; check "$@"; rm -f "$@" ;;
*) fail "unknown command: $line" ;;
esac

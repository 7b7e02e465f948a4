# Users and groups in $root/etc/passwd and $root/etc/group. `$program` is the tool that this stands in for.
set -e
passwd=$root/etc/passwd group=$root/etc/group
fail() { echo "$program: $*" >&2; exit 6; }
row() { awk -F: -v key="$2" '$1 == key || $3 == key { print; found = 1; exit } END { exit found ? 0 : 2 }' "$1"; }
field() { row "$1" "$2" | cut -d: -f"$3" | grep . || fail "$2 does not exist"; }
edit() { awk -F: -v OFS=: -v key="$2" -v value="$4" "$3" "$1" >"$1.new" && mv "$1.new" "$1"; }
put() { edit "$1" "$2" "\$1 == key { \$$3 = value } 1" "$4"; }
drop() { edit "$1" "$2" '$1 != key'; }
free() { awk -F: -v id="$2" '$3 >= id && $3 < id + 500 { id = $3 + 1 } END { print id }' "$1"; }
leave() { edit "$group" "$1" 'key == "" || $1 == key { s = "," $4 ","; sub("," value ",", ",", s); $4 = substr(s, 2, length(s) - 2) } 1' "$2"; }

case $program in
getent) if [ $# = 1 ]; then cat "$root/etc/$1"; else row "$root/etc/$1" "$2"; fi; exit ;;
runuser) shift 3; exec "$@" ;;
install) for path; do :; done; exec mkdir -p "$path" ;;
id)
  case $1 in
  -un) echo admin ;;
  -g) field "$passwd" "$2" 4 ;;
  -gn) field "$group" "$(field "$passwd" "$2" 4)" 1 ;;
  -Gn) "$0" -gn "$2"; grep -E "[:,]$2(,|\$)" "$group" | cut -d: -f1 ;;
  *) exec /usr/bin/id "$@" ;;
  esac
  exit ;;
esac

until mkdir "$root/etc/lock" 2>/dev/null; do sleep 0.01; done
trap 'rmdir "$root/etc/lock"' EXIT
first=1001
while [ $# -gt 1 ]; do
  case $1 in
  --uid | --gid | --home | --shell | --groups | --delete) eval "${1#--}=\$2"; shift ;;
  --system) first=500 ;;
  --create-home) create=yes ;;
  --no-create-home | --user-group | --append) ;;
  *) fail "unknown option $1" ;;
  esac
  shift
done
name=$1

case $program in
groupadd)
  ! row "$group" "$name" >/dev/null || fail "group $name exists"
  echo "$name:x:${gid:-$(free "$group" $first)}:" >>"$group" ;;
groupmod) put "$group" "$name" 3 "$gid" ;;
groupdel)
  gid=$(field "$group" "$name" 3)
  ! cut -d: -f4 "$passwd" | grep -qx "$gid" || fail "cannot remove the primary group of a user"
  drop "$group" "$name" ;;
gpasswd) leave "$name" "$delete" ;;
useradd)
  ! row "$passwd" "$name" >/dev/null || fail "user $name exists"
  if [ -z "$gid" ]; then
    ! row "$group" "$name" >/dev/null || fail "group $name exists"
    echo "$name:x:$(free "$group" $first):" >>"$group"
  fi
  gid=$(field "$group" "${gid:-$name}" 3)
  : "${home:=$root/home/$name}"
  echo "$name:x:${uid:-$(free "$passwd" $first)}:$gid::$home:${shell:-/bin/sh}" >>"$passwd"
  [ -z "$create" ] || mkdir -p "$home" ;;
usermod)
  [ -z "$uid" ] || put "$passwd" "$name" 3 "$uid"
  [ -z "$gid" ] || put "$passwd" "$name" 4 "$(field "$group" "$gid" 3)"
  [ -z "$home" ] || put "$passwd" "$name" 6 "$home"
  [ -z "$shell" ] || put "$passwd" "$name" 7 "$shell"
  for each in $(echo "$groups" | tr , ' '); do
    field "$group" "$each" 3 >/dev/null
    edit "$group" "$each" '$1 == key { $4 = $4 == "" ? value : $4 "," value } 1' "$name"
  done ;;
userdel)
  gid=$(field "$passwd" "$name" 4)
  drop "$passwd" "$name"
  leave "" "$name"
  [ "$(row "$group" "$gid" | cut -d: -f1)" != "$name" ] || drop "$group" "$name" ;;
esac

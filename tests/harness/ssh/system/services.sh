# systemd over unit files in $root/etc/systemd/system and $root/vendor. It knows a file only after daemon-reload.
# A unit that runs /bin/false fails to start, and one that runs `sleep 0` dies after it has been seen once.
set -e
cd "$root/units"
for unit; do :; done
case $unit in *.*) ;; *) unit=$unit.service ;; esac
[ $program = systemctl ] || { cat "$unit.journal"; exit; }
[ "$1" != --no-ask-password ] || shift
text() { cat "$unit.loaded" 2>/dev/null || cat "../vendor/$unit" 2>/dev/null; }
found() { text >/dev/null || { echo "Unit $unit not found." >&2; exit 5; }; }

case $1 in
daemon-reload)
  for file in *.loaded; do [ -f "../etc/systemd/system/${file%.loaded}" ] || rm -f "$file"; done
  for file in ../etc/systemd/system/*; do [ ! -f "$file" ] || cat "$file" >"${file##*/}.loaded"; done ;;
show)
  echo "Id=$unit"
  if text >/dev/null; then echo LoadState=loaded; else echo LoadState=not-found; fi
  if [ -e "$unit.enabled" ]; then echo UnitFileState=enabled; else echo UnitFileState=disabled; fi
  if [ -e "$unit.run" ]; then echo ActiveState=active; else echo ActiveState=inactive; fi
  echo "InvocationID=$(cat "$unit.run" 2>/dev/null)"
  ! text | grep -q 'sleep 0' || rm -f "$unit.run" ;;
enable) found; : >"$unit.enabled" ;;
disable) found; rm -f "$unit.enabled" ;;
stop) found; rm -f "$unit.run" ;;
reset-failed) ;;
start | restart | reload-or-restart)
  found
  echo "Started $unit." >>"$unit.journal"
  if text | grep -q /bin/false; then
    rm -f "$unit.run"
    echo "$unit: Failed with result 'exit-code'." >>"$unit.journal"
    echo "Job for $unit failed." >&2; exit 1
  fi
  [ "$1" != restart ] && [ -e "$unit.run" ] || echo $$ >"$unit.run" ;;
*) echo "Unknown command verb $1." >&2; exit 1 ;;
esac

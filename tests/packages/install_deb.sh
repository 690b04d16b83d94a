#!/usr/bin/env bash
# usage: install_deb.sh SCRATCH TOPOLOGY EXAMPLES DEB...
# Installs the packages, runs what the service would run, and removes them. Start it as root in a mount
# namespace of its own: all that it changes in the system then ends with it.
set -euo pipefail
scratch=$1
mount -t tmpfs none "$scratch"
mount -t tmpfs none /run
for folder in etc usr var; do
  mkdir "$scratch/$folder" "$scratch/$folder.work"
  mount -t overlay overlay -o "lowerdir=/$folder,upperdir=$scratch/$folder,workdir=$scratch/$folder.work" "/$folder"
done

dpkg --install "${@:4}" >&2
install -m 644 "$2" /etc/outfall/table.yaml
systemd-analyze verify --man=false outfall@table.service 2>&1

setting() { sed -n "s/%i/table/g; s/^$1=//p" /usr/lib/systemd/system/outfall@.service; }
user=$(setting User)
install -d -o "$user" "$(setting WorkingDirectory)"
read -ra command <<<"$(setting ExecStart)"
env -i -C "$(setting WorkingDirectory)" PATH=/usr/bin \
  setpriv --reuid="$user" --regid="$(setting Group)" --clear-groups --no-new-privs "${command[@]}" --drain

cmake -S "$3" -B "$scratch/examples" -G Ninja >&2
cmake --build "$scratch/examples" --target example_word_count >&2
"$scratch/examples/word_count" | grep -x 'river 2'

dpkg --purge outfall-dev outfall-lzo outfall >&2
find /usr/bin /usr/lib /usr/include /usr/share -iname '*outfall*'
ls /etc/outfall

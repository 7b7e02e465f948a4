#!/bin/sh
# Run by mmdebstrap on the new root: customize.sh ROOT FOLDER. It leaves the kernel and the host's key in FOLDER.
set -eu
root=$1 folder=$2
repo=$root/var/local/repo

# The guest has no network, so whatever the tests install comes from a repository on its own disk.
mkdir -p "$repo/partial"
APT_CONFIG=$MMDEBSTRAP_APT_CONFIG apt-get install --yes --download-only -o "Dir::Cache::archives=$repo" nginx busybox
rm -r "$repo/partial" "$repo/lock"

# NAME VERSION [CONTROL LINE]. Each has a configuration file that differs between versions, about which dpkg would ask.
sample() {
  tree=$(mktemp -d)
  chmod 755 "$tree"
  mkdir "$tree/DEBIAN" "$tree/etc"
  echo "$2" >"$tree/etc/$1.conf"
  echo "/etc/$1.conf" >"$tree/DEBIAN/conffiles"
  printf '%s\n' "Package: $1" "Version: $2" "Architecture: all" "Maintainer: Davit" "Description: For tests" ${3:+"$3"} \
    >"$tree/DEBIAN/control"
  dpkg-deb --root-owner-group --build "$tree" "$repo/$1_$2_all.deb"
  rm -r "$tree"
}
sample sample-lib 1.0
sample sample-one 1.0 "Depends: sample-lib"
sample sample-one 2.0 "Depends: sample-lib"
sample sample-two 1.0 "Depends: sample-lib"
sample sample-three 1.0 "Provides: sample-virtual"
chroot "$root" sh -c 'cd /var/local/repo && apt-ftparchive packages . >Packages'
rm -f "$root"/etc/apt/sources.list.d/*
echo 'deb [trusted=yes] file:/var/local/repo ./' >"$root/etc/apt/sources.list"

chroot "$root" useradd --create-home --shell /bin/bash --password '*' admin
echo 'admin ALL=(ALL) NOPASSWD: ALL' >"$root/etc/sudoers.d/admin"
install -D -m 600 "$folder/key.pub" "$root/home/admin/.ssh/authorized_keys"
chroot "$root" chown -R admin: /home/admin

echo guest >"$root/etc/hostname"
echo '127.0.0.1 localhost guest' >"$root/etc/hosts"
: >"$root/etc/resolv.conf"
printf '[Match]\nName=e*\n[Network]\nDHCP=ipv4\n' >"$root/etc/systemd/network/wired.network"
chroot "$root" systemctl enable systemd-networkd
chroot "$root" systemctl mask systemd-networkd-wait-online.service apt-daily.timer apt-daily-upgrade.timer
# QEMU is handed the initrd, and under emulation making another takes minutes.
echo update_initramfs=no >>"$root/etc/initramfs-tools/update-initramfs.conf"
echo force-unsafe-io >"$root/etc/dpkg/dpkg.cfg.d/unsafe-io"

cp "$root"/boot/vmlinuz-* "$folder/kernel"
cp "$root"/boot/initrd.img-* "$folder/initrd"
cp "$root/etc/ssh/ssh_host_ed25519_key.pub" "$folder/host-key.pub"

#!/bin/bash
# Give Debian the files of Raspberry Pi OS that the installer looks at or must live with.
set -euo pipefail

export DEBIAN_FRONTEND=noninteractive
apt-get update -qq
apt-get install -qq --no-install-recommends python3-numpy python3-venv >/dev/null

# Debian has neither python3-simplejpeg nor python3-picamera2. This package holds simplejpeg's
# wheel where apt would put it, and a picamera2 that only imports it.
package=$(mktemp -d)
modules=$package/usr/lib/python3/dist-packages
python3 -m venv /opt/pip
/opt/pip/bin/pip install --quiet --no-deps --target "$modules" simplejpeg
echo 'import simplejpeg' >"$modules/picamera2.py"
install -d -m 755 "$package" "$package/DEBIAN"
printf '%s\n' 'Package: python3-picamera2' 'Version: 1' 'Architecture: all' 'Maintainer: none' \
    'Description: stand-in' >"$package/DEBIAN/control"
dpkg-deb --build "$package" /tmp/package.deb && dpkg --install /tmp/package.deb

mkdir -p /boot/firmware /usr/lib/systemd/journald.conf.d
printf '%s\n' 'dtoverlay=vc4-kms-v3d' '[cm5]' 'dtoverlay=dwc2,dr_mode=host' >/boot/firmware/config.txt
printf '%s\n' '[Journal]' 'Storage=volatile' \
    >/usr/lib/systemd/journald.conf.d/40-rpi-volatile-storage.conf
systemctl restart systemd-journald
rm -rf /var/log/journal/*

#!/bin/bash
# Install or upgrade a door from the release that holds this file. Safe to run twice.
set -euo pipefail
umask 022

SOURCE=$(realpath "$(dirname "$0")/..")
RELEASES=/opt/kiosk/releases
CURRENT=/opt/kiosk/current
PREVIOUS=/opt/kiosk/previous
CONFIG=/etc/kiosk/kiosk.toml
BOOT_CONFIG=/boot/firmware/config.txt
REMOTE_UNLOCK=/etc/systemd/system/kiosk-mqtt.service.d/remote-unlock.conf
CLIENTS=(screen mqtt osdp)

new_config='' office_keys='' pairing='' bundle='' changed=false

usage() {
    cat <<END
Usage: sudo deploy/install.sh [OPTIONS]

  --config FILE       use this configuration; otherwise keep the door's, or take the example
  --office-key FILE   SSH public keys that may push, in place of any earlier ones
  --pairing FILE      trust this site's bundles
  --bundle FILE       for a release that cannot load the door's bundle: one that it can

Example: sudo deploy/install.sh --office-key office.pub --pairing front.pairing
END
}

fail() { echo "error: $*" >&2; exit 1; }
report() { echo "Changed: $*"; changed=true; }

read_options() {
    while (($#)); do
        case $1 in
            --config) new_config=${2-} ;;
            --office-key) office_keys=${2-} ;;
            --pairing) pairing=${2-} ;;
            --bundle) bundle=${2-} ;;
            --help | -h) usage; exit ;;
            *) usage >&2; exit 2 ;;
        esac
        (($# > 1)) || { usage >&2; exit 2; }
        [[ -f $2 ]] || fail "$1: there is no file $2"
        shift 2
    done
}

check_system() {
    [[ -x $(command -v dpkg) && -d /run/systemd/system ]] ||
        fail "this needs Raspberry Pi OS or Debian, with systemd running"
    # Not uname: 32-bit Raspberry Pi OS boots a 64-bit kernel.
    [[ $(dpkg --print-architecture) =~ ^(arm64|amd64)$ ]] ||
        fail "this system is 32-bit, and ONNX Runtime has no 32-bit build; use 64-bit Raspberry Pi OS"
    # The system's own Python, because libcamera's bindings are built for no other.
    if grep -qs '^VERSION_CODENAME=bookworm' /etc/os-release ||
        ! /usr/bin/python3 -c 'import sys; sys.exit(sys.version_info < (3, 13))'; then
        fail "this needs Raspberry Pi OS Trixie or later, with Python 3.13, and nothing was changed;" \
            "see \"Move from Bookworm\" in docs/install.md"
    fi
    ((EUID == 0)) || fail "run this with sudo"
    if [[ $office_keys ]]; then
        if grep -q 'PRIVATE KEY' "$office_keys" || ! ssh-keygen -lf "$office_keys" &>/dev/null; then
            fail "$office_keys is not an SSH public key; give the file whose name ends in .pub"
        fi
    fi
}

# Copy a file unless it is there already. Succeeds only if it wrote.
put() {
    cmp -s "$1" "$2" && return 1
    { install -D -m 644 "$1" "$2.new" && sync "$2.new" && mv "$2.new" "$2"; } ||
        fail "cannot write $2"
    report "$2"
}

point() { ln -sfn "$2" "$1.new" && mv -T "$1.new" "$1"; }

as_door() { setpriv --reuid kiosk --regid kiosk --init-groups --reset-env env -C / "$@"; }

install_packages() {
    local wanted=(python3-venv python3-systemd) missing=() name
    [[ -f $BOOT_CONFIG ]] && wanted+=(python3-picamera2)
    for name in "${wanted[@]}"; do
        [[ $(dpkg-query -Wf '${db:Status-Status}' "$name" 2>&1) == installed ]] || missing+=("$name")
    done
    ((${#missing[@]})) || return 0
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends \
        -o DPkg::Lock::Timeout=300 "${missing[@]}"
    report "packages ${missing[*]}"
}

make_user() {
    put "$SOURCE/deploy/sysusers.conf" /etc/sysusers.d/kiosk.conf || true
    systemd-sysusers kiosk.conf
    install -d -m 755 /etc/kiosk "$RELEASES"
    install -d -m 700 -o kiosk -g kiosk /var/lib/kiosk
}

# A release is named by all that goes into it, so that the same one is built only once.
build_release() {
    mkdir "$work/source"
    tar -C "$SOURCE" --exclude=__pycache__ --exclude=weights -c kiosk systemd tools/kiosk_admin \
        tools/fetch_weights.py deploy/install.sh requirements.lock pyproject.toml README.md |
        tar -C "$work/source" -x
    release=$RELEASES/$(
        cd "$work/source"
        { realpath /usr/bin/python3; find . -type f -exec sha256sum {} + | LC_ALL=C sort; } |
            sha256sum | cut -c-12
    )
    [[ -f $release/complete ]] && return
    echo "Building $release"
    # picamera2, libcamera and systemd's bindings come from apt. The pins put every other library,
    # NumPy among them, in front of apt's older copy.
    grep -v '^systemd-python=' "$SOURCE/requirements.lock" >"$work/pins"
    /usr/bin/python3 -m venv --clear --system-site-packages "$release"
    # ai-edge-litert asks for backports.strenum, whose locked release claims an upper limit on Python.
    "$release/bin/pip" install --quiet --no-cache-dir --no-warn-conflicts --ignore-requires-python \
        --constraint "$work/pins" "$work/source[door,mqtt,osdp]" ||
        fail "the release could not be built; the door was left as it was"
    install -D -m 644 -t "$release/systemd" "$work/source"/systemd/*.service
    sync -f "$release"
    touch "$release/complete"
}

try_release() {
    local kiosk=("$release/bin/kiosk" --config /etc/kiosk/new.toml) kept="the door was left as it was"
    [[ $new_config || ! -f $CONFIG ]] || new_config=$CONFIG
    install -m 644 "${new_config:-$SOURCE/deploy/kiosk.toml}" /etc/kiosk/new.toml
    switched_on=$(as_door "$release/bin/python" - /etc/kiosk/new.toml <"$SOURCE/deploy/check_config.py") ||
        fail "${new_config:-the example} was not taken; $kept"
    if [[ -f $BOOT_CONFIG ]]; then
        as_door "$release/bin/python" -c 'import cv2, picamera2' ||
            fail "the release cannot load picamera2; $kept"
    fi
    if [[ $pairing ]]; then
        local answer
        answer=$(as_door "${kiosk[@]}" pair - <"$pairing") || fail "pairing failed; $kept"
        [[ $answer == "Already paired"* ]] || report "$answer"
    fi
    if [[ $bundle ]] && ! as_door "${kiosk[@]}" check-bundle &>/dev/null; then
        as_door "${kiosk[@]}" install - <"$bundle" || fail "the bundle was refused; $kept"
        report "the bundle"
    fi
    as_door "${kiosk[@]}" check-bundle ||
        fail "the release cannot load the door's bundle (see --bundle); $kept"
}

is_in_use() {
    local unit
    for unit in "$release"/systemd/*; do
        cmp -s "$unit" "/etc/systemd/system/${unit##*/}" || return 1
    done
    [[ $(readlink "$CURRENT") == "$release" ]] && cmp -s /etc/kiosk/new.toml "$CONFIG"
}

activate() {
    local unit
    # Stop first, so that the old release relocks with the old wiring.
    [[ ! -f /etc/systemd/system/kiosk.service ]] || systemctl stop kiosk.service
    point "$CURRENT" "$1"
    ln -sfn "$CURRENT/bin/kiosk" /usr/local/bin/kiosk
    put "$2" "$CONFIG" || true
    for unit in "$1"/systemd/*; do put "$unit" "/etc/systemd/system/${unit##*/}" || true; done
    systemctl daemon-reload
    systemctl enable --quiet kiosk.service
    systemctl start kiosk.service
}

switch_over() {
    is_in_use && return
    local old_release
    old_release=$(readlink "$CURRENT") || true
    [[ ! -f $CONFIG ]] || cp "$CONFIG" "$work/old.toml"
    if ! activate "$release" /etc/kiosk/new.toml; then
        journalctl --unit kiosk.service --lines 10 --output cat --no-pager >&2
        [[ $old_release ]] || fail "the door does not start; see \`sudo kiosk doctor\`"
        activate "$old_release" "$work/old.toml" || fail "the door does not start, new or old"
        as_door "$CURRENT/bin/kiosk" check-bundle &>/dev/null ||
            echo "The earlier release cannot load the bundle, so it admits nobody." >&2
        fail "the door did not start, so the earlier release and configuration are back"
    fi
    if [[ $old_release != "$release" ]]; then
        [[ ! $old_release ]] || point "$PREVIOUS" "$old_release"
        report "the release is ${release##*/}"
    fi
    for name in "${CLIENTS[@]}"; do systemctl try-restart "kiosk-$name.service"; done
}

remove_old_releases() {
    local folder
    for folder in "$RELEASES"/*; do
        [[ $folder -ef $CURRENT || $folder -ef $PREVIOUS ]] || rm -rf "$folder"
    done
}

keep_running() {
    systemctl is-enabled --quiet "$1" && systemctl is-active --quiet "$1" && return
    systemctl enable --quiet --now "$1"
    report "started $1"
}

is_on() { [[ " $switched_on " == *" $1 "* ]]; }

# The MQTT link faces the network, so it can open the act socket only while it has a use for it.
choose_mqtt_rights() {
    if is_on remote_unlock; then
        put "$SOURCE/deploy/remote-unlock.conf" "$REMOTE_UNLOCK" || return 0
    else
        [[ -f $REMOTE_UNLOCK ]] || return 0
        rm "$REMOTE_UNLOCK"
        rmdir --ignore-fail-on-non-empty "${REMOTE_UNLOCK%/*}"
        report "removed $REMOTE_UNLOCK"
    fi
    systemctl daemon-reload
    systemctl try-restart kiosk-mqtt.service
}

# A table in the configuration switches its service on.
choose_services() {
    local name
    keep_running kiosk.service
    for name in "${CLIENTS[@]}"; do
        if is_on "$name"; then
            keep_running "kiosk-$name.service"
        elif systemctl is-enabled --quiet "kiosk-$name.service"; then
            systemctl disable --quiet --now "kiosk-$name.service"
            report "stopped kiosk-$name.service"
        fi
    done
}

allow_office() {
    [[ $office_keys ]] || return 0
    sed -E -n 's/\r$//; s/^\s*[^#[:space:]]/restrict &/p' "$office_keys" >"$work/keys"
    put "$work/keys" /etc/kiosk/.ssh/authorized_keys || true
}

boot_with() {
    grep -q "^$1" "$BOOT_CONFIG" && return
    # The bare dtoverlay= ends any overlay above, which would otherwise take a parameter.
    printf '\n# %s\n[all]\ndtoverlay=\n%s\n' "$2" "$1" >>"$BOOT_CONFIG"
    report "$1 in $BOOT_CONFIG; reboot to apply it"
}

set_up_pi() {
    [[ -f $BOOT_CONFIG ]] || return 0
    if put "$SOURCE/deploy/hardware-watchdog.conf" /etc/systemd/system.conf.d/50-kiosk.conf; then
        systemctl daemon-reexec
    fi
    if put "$SOURCE/deploy/journal.conf" /etc/systemd/journald.conf.d/50-kiosk.conf; then
        systemctl restart systemd-journald.service
        journalctl --flush
    fi
    boot_with dtparam=strict_gpiod "Release a pin when its owner dies, so that the door locks."
    boot_with dtoverlay=ramoops "Keep the kernel's last words through a reset."
}

read_options "$@"
check_system
exec 9>/run/kiosk-install.lock
flock --nonblock 9 || fail "another installation is running"
work=$(mktemp -d)
trap 'rm -rf "$work" /etc/kiosk/new.toml' EXIT
# A dropped SSH session must not stop the script between stopping the door and starting it.
trap '' HUP PIPE

install_packages
make_user
build_release
try_release
set_up_pi
allow_office
switch_over
choose_mqtt_rights
choose_services
remove_old_releases
$changed || echo "Nothing changed."
echo "The door is running. Check it with: sudo kiosk doctor"

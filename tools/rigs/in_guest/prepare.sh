#!/bin/bash
# Give Debian what Raspberry Pi OS has, then run the installer. This step has a network.
set -euo pipefail

/src/tools/rigs/in_guest/like-a-pi.sh
# This folder comes before apt's, so the real picamera2 takes the stand-in's place.
packages=$(python3 -c 'import site; print(site.getsitepackages()[0])')
pip_install() { /opt/pip/bin/pip install --quiet --no-compile --target "$packages" "$@"; }
pip_install av jsonschema libarchive-c numpy OpenEXR piexif pillow simplejpeg tqdm videodev2 \
    pytest pytest-timeout
pip_install --no-deps picamera2
# picamera2 imports these for displays and raw files, which a door does not use.
mkdir "$packages/pidng"
for module in kms pidng/camdefs pidng/core; do
    echo 'import sys, unittest.mock; sys.modules[__name__] = unittest.mock.MagicMock()' \
        >"$packages/$module.py"
done
# The virtual camera has no raw stream, and fills only buffers that libcamera has laid out.
sed -i -e 's/\[libcamera.StreamRole.Raw\]/[VIEWFINDER]/' \
    -e 's/^from picamera2.allocators import DmaAllocator/&, LibcameraAllocator/' \
    -e 's/DmaAllocator() if allocator/LibcameraAllocator(self.camera) if allocator/' \
    "$packages/picamera2/picamera2.py"

cat >/etc/udev/rules.d/99-pi.rules <<'END'
SUBSYSTEM=="gpio", GROUP="gpio", MODE="0660"
SUBSYSTEM=="dma_heap", KERNEL=="system", GROUP="video", MODE="0660", SYMLINK+="dma_heap/vidbuf_cached"
SUBSYSTEM=="video4linux", ATTR{name}=="vivid-*-vid-cap", SYMLINK+="v4l/by-id/usb-rig-video-index0"
END

sed 's/^driver = "gpiod"/driver = "simulated"/' /src/deploy/kiosk.toml >/tmp/kiosk.toml
/src/deploy/install.sh --config /tmp/kiosk.toml
systemctl disable kiosk.service

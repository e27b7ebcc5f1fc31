#!/usr/bin/env bash
# Tests real dma-bufs. It runs inside tools/camera-vm, which has a V4L2 camera and DRM devices.
#
#   camera.sh BUILD-FOLDER
set -euo pipefail
export GST_PLUGIN_PATH=$1/gst GST_REGISTRY_FORK=no CLCAM_TEST_CAMERA=1
# Scanning every plugin would take minutes on the emulated CPU.
export GST_PLUGIN_SYSTEM_PATH=$TMPDIR/plugins
mkdir "$GST_PLUGIN_SYSTEM_PATH"
ln -s /usr/lib/*/gstreamer-1.0/libgst{coreelements,video4linux2}.so "$GST_PLUGIN_SYSTEM_PATH"

"$1/tests/core-tests" --gtest_filter='Hardware.*'
"$1/tests/element-tests" --gtest_filter='Hardware.*:*.IsNeverOrdinaryMemory'
"$1/wrapper/camera-daemon" /dev/video0 3 "$TMPDIR/frames.rgba" | grep '^3 frames .* 3 mapped$'
[ -s "$TMPDIR/frames.rgba" ]

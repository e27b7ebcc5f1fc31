#!/usr/bin/env bash
# Tests behind V4L2 cameras and a KMS display. It runs inside tools/camera-vm, which has them.
#
#   camera.sh BUILD-FOLDER [warm]
#
# Compiling on the emulated CPU would take an hour. So with `warm` this runs on the host instead,
# behind stand-ins, and fills the kernel caches for that CPU.
set -euo pipefail
build=$1 tests=$(dirname "$0")
export GST_PLUGIN_PATH=$build/gst OCL_ICD_VENDORS=/etc/OpenCL/vendors/pocl.icd
export POCL_KERNELLIB_NAME=avx2 POCL_LLVM_CPU_NAME=haswell
size=width=320,height=180
sizes="capsfilter caps=video/x-raw,$size;video/x-bayer,$size"

if [ "${2:-}" = warm ]; then
  export CLCAM_CACHE_DIR=$build/camera-caches/clcam POCL_CACHE_DIR=$build/camera-caches/pocl
  CAMERA="videotestsrc num-buffers=3 ! capsfilter caps=video/x-raw,format=YUY2,$size;video/x-bayer,format=bggr,$size" \
    SCREEN='capsfilter caps=video/x-raw,format=BGRx,width=640,height=480 ! fakesink' \
    "$tests/documented_commands.sh" "$build" 'v4l2src|autovideosink' > /dev/null
  "$build/wrapper/clcam-info" --warm YUY2:640x360 statistics denoise convertscale convertscale RGBA:320x180
  "$build/wrapper/clcam-info" --warm NV12:64x64 median convertscale convertscale BGRx:32x32
  exit
fi

cp -r "$build/camera-caches" "$TMPDIR"
export CLCAM_CACHE_DIR=$TMPDIR/camera-caches/clcam POCL_CACHE_DIR=$TMPDIR/camera-caches/pocl
# Scanning every plugin would take minutes too.
export GST_PLUGIN_SYSTEM_PATH=$TMPDIR/plugins GST_REGISTRY_FORK=no CLCAM_TEST_CAMERA=1
mkdir "$GST_PLUGIN_SYSTEM_PATH"
ln -s /usr/lib/*/gstreamer-1.0/libgst{coreelements,video4linux2,kms,videotestsrc,x264,isomp4}.so \
  /usr/lib/*/gstreamer-1.0/libgst{matroska,playback,typefindfunctions,videoparsersbad,libav}.so \
  /usr/lib/*/gstreamer-1.0/libgst{pango,multifile}.so "$GST_PLUGIN_SYSTEM_PATH"

"$build/tests/core-tests" --gtest_filter='Hardware.*'
"$build/tests/element-tests" --gtest_filter='Hardware.*:*.IsNeverOrdinaryMemory'

# The first camera is single-planar, and the second multi-planar.
for camera in /dev/video0 /dev/video1; do
  CAMERA="v4l2src device=$camera num-buffers=3 ! $sizes" \
    SCREEN='kmssink driver-name=bochs-drm force-modesetting=true sync=false' \
    "$tests/documented_commands.sh" "$build" 'v4l2src|autovideosink'

  # 75% colour bars in full-range BT.709, which is not the default, after a damaged frame.
  v4l2-ctl -d "$camera" --set-fmt-video=width=640,height=360 \
    -c osd_text_mode=2,y_cbcr_encoding=2,quantization=1,inject_v4l2_buf_flag_error=1
  "$build/wrapper/camera-daemon" "$camera" 3 "$TMPDIR/frames.rgba" |
    grep '^3 frames of 320x180, 1 damaged .* 3 mapped$'
  read -r red green blue < <(od -An -tu1 -N3 -j $((4 * (90 * 320 + 140))) "$TMPDIR/frames.rgba")
  # It has taken the gain from the camera's own loop, and given it back.
  v4l2-ctl -d "$camera" -C gain_automatic | grep ': 1$'
  echo "The green bar is $red $green $blue"
  ((red <= 2 && green >= 189 && green <= 193 && blue <= 2))
done

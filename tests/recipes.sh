#!/usr/bin/env bash
# Checks what the demo, clcam-info and a recipe give, also with drivers broken or missing.
#
#   recipes.sh CLCAM-INFO DEMO      from the top of the source tree
set -euxo pipefail
info=$1 demo=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

export SOURCE='videotestsrc num-buffers=3' SINK=fakesink
pipelines/hdr-to-sdr.sh
pipelines/webcam-record-preview.sh "$work/recording.mp4"
[ "$(ffprobe -v error -show_entries stream=pix_fmt -of csv=p=0 "$work/recording.mp4")" = yuv420p ]

cp "$work/recording.mp4" "$work/a clip ! with \"odd\" letters.mp4"
"$demo" "$work/demo.png" "$work/a clip ! with \"odd\" letters.mp4" | grep 'frames per second'
[ "$(ffprobe -v error -show_entries stream=width -of csv=p=0 "$work/demo.png")" = 2560 ]

head -c 6144 /dev/zero > "$work/two-frames.raw"
G_DEBUG=fatal-criticals gst-launch-1.0 filesrc location="$work/two-frames.raw" blocksize=3072 \
  ! video/x-bayer,format=rggb,width=64,height=48,framerate=1/1 ! cldebayer ! filesink location="$work/rgba"
[ "$(stat -c %s "$work/rgba")" = 24576 ]

"$info" --reference | diff docs/reference.md -
CLCAM_CACHE_DIR=$work/cache "$info" --warm GRAY8:64x48 median window=cross | grep '^1 programs'
CLCAM_CACHE_DIR=$work/cache "$info" --warm GRAY8:64x48 median window=cross | grep '^0 programs'
env -u HOME -u XDG_CACHE_HOME -u CLCAM_CACHE_DIR POCL_CACHE_DIR="$work/pocl" \
  "$info" --warm GRAY8:64x48 median window=cross

median=(gst-launch-1.0 videotestsrc num-buffers=1 ! 'video/x-raw,format=NV12' ! clmedian ! fakesink)
mkdir "$work/drivers"
echo /nonexistent/driver.so > "$work/drivers/0-missing.icd"
echo libm.so.6 > "$work/drivers/1-no-driver.icd"
OCL_ICD_VENDORS=$work/drivers gst-inspect-1.0 clmedian > /dev/null
if OCL_ICD_VENDORS=$work/drivers "${median[@]}" 2> "$work/errors"; then exit 1; fi
[ "$(grep -c 'Install your GPU' "$work/errors")" = 1 ]
cp "${OCL_ICD_VENDORS:-/etc/OpenCL/vendors}"/*.icd "$work/drivers"
OCL_ICD_VENDORS=$work/drivers "${median[@]}"

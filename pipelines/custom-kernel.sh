#!/bin/sh
# Runs a file of OpenCL C on a camera. Further arguments are properties of clprogram:
#   pipelines/custom-kernel.sh pipelines/invert.cl
#   pipelines/custom-kernel.sh pipelines/equalize.cl launch=task luma-only=true
#   pipelines/custom-kernel.sh pipelines/vignette.cl
# SOURCE and SINK replace the two ends of the pipeline.
set -euf
kernel=${1:?usage: custom-kernel.sh KERNEL.cl [PROPERTY=VALUE...]}
shift

# shellcheck disable=SC2086 # SOURCE and SINK may be several words.
exec gst-launch-1.0 ${SOURCE:-v4l2src} ! 'video/x-raw,format={NV12,YUY2}' \
  ! clprogram location="$kernel" "$@" \
  ! clconvertscale ! ${SINK:-autovideosink}

#!/bin/sh
# Develops a Bayer camera, denoises it and shows it. Arguments are further properties of cldebayer,
# such as black-level=16. SOURCE and SINK replace the two ends of the pipeline.
set -euf

# shellcheck disable=SC2086 # SOURCE and SINK may be several words.
exec gst-launch-1.0 ${SOURCE:-v4l2src} ! video/x-bayer \
  ! cldebayer white-balance=auto transfer=bt709 "$@" ! video/x-raw,format=NV12 \
  ! cldenoise \
  ! clconvertscale ! ${SINK:-autovideosink}

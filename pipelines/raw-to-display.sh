#!/bin/sh
# Denoises a Bayer camera, develops it and shows it. Arguments are further properties of cldebayer,
# such as tuning=imx219.json. SOURCE and SINK replace the two ends of the pipeline.
set -euf

# shellcheck disable=SC2086 # SOURCE and SINK may be several words.
exec gst-launch-1.0 ${SOURCE:-v4l2src} ! video/x-bayer \
  ! cldenoise ! cldebayer develop=true "$@" \
  ! clconvertscale ! ${SINK:-autovideosink}

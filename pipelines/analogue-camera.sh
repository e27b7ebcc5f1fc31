#!/bin/sh
# Deinterlaces an analogue camera to a frame for each field, denoises it, and shows it. SOURCE
# replaces the camera, and SINK the window.
set -euf

# shellcheck disable=SC2086 # SOURCE and SINK may be several words.
exec gst-launch-1.0 ${SOURCE:-v4l2src} ! cldeinterlace ! cldenoise ! clconvertscale ! ${SINK:-autovideosink}

#!/bin/sh
# Denoises a camera and brings it to 720p RGBA. The last clconvertscale does nothing unless the sink
# cannot show RGBA. SOURCE and SINK replace the two ends of the pipeline.
set -euf

# shellcheck disable=SC2086 # SOURCE and SINK may be several words.
exec gst-launch-1.0 ${SOURCE:-v4l2src} ! 'video/x-raw,format={NV12,YUY2}' \
  ! cldenoise \
  ! clconvertscale ! video/x-raw,format=RGBA,width=1280,height=720,pixel-aspect-ratio=1/1 \
  ! clconvertscale ! ${SINK:-autovideosink}

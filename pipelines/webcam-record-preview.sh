#!/bin/sh
# Denoises a YUY2 webcam once, records it as 4:2:0 H.264 and shows it at the same time. Ctrl-C
# finishes the file. SOURCE and SINK replace the camera and the preview window.
#   pipelines/webcam-record-preview.sh recording.mp4
set -euf
output=${1:?usage: webcam-record-preview.sh OUTPUT.mp4}

# x264enc would also take 4:2:2, which many players refuse. clconvertscale picks 4:2:0 by itself.
# shellcheck disable=SC2086 # SOURCE and SINK may be several words.
exec gst-launch-1.0 -e ${SOURCE:-v4l2src} ! video/x-raw,format=YUY2 \
  ! cldenoise ! tee name=clean \
  clean. ! queue ! clconvertscale ! x264enc tune=zerolatency speed-preset=veryfast \
  ! mp4mux ! filesink location="$output" \
  clean. ! queue leaky=downstream max-size-buffers=2 ! clconvertscale ! ${SINK:-autovideosink}

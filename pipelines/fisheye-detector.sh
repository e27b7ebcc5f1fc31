#!/bin/sh
# Aims a virtual camera into a fisheye picture, and letterboxes its view to the 640x640 RGB that a
# detector takes. ROTATION is "yaw pitch roll" in degrees. Put in your own lens's calibration, from
# OpenCV's fisheye module. SOURCE replaces the camera, and SINK the window that stands in for the
# detector. The last clconvertscale does nothing if the sink takes RGB.
set -euf

# shellcheck disable=SC2086 # SOURCE and SINK may be several words.
exec gst-launch-1.0 ${SOURCE:-v4l2src} ! 'video/x-raw,format={NV12,YUY2}' \
  ! clwarp lens=fisheye calibration-size='1280 720' intrinsics='400 400 639.5 359.5' \
  distortion='-0.02 0.003 0 0' rotation="${ROTATION:-30 -10 0}" zoom=1.5 \
  ! clconvertscale border-color=0xff727272 \
  ! video/x-raw,format=RGB,width=640,height=640,pixel-aspect-ratio=1/1 \
  ! clconvertscale ! ${SINK:-autovideosink}

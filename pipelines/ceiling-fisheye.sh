#!/bin/sh
# Shows a ceiling fisheye as a panorama above four upright views, from one upload. LENS has clwarp's
# properties for the lens, such as "calibration=camera.yaml". TILT aims the four views.
# SOURCE replaces the camera, and SINK the window.
set -euf
warp="queue ! clwarp lens=fisheye mount=ceiling ${LENS:-}"
views='' places=''
for n in 1 2 3 4; do
  views="$views camera. ! $warp fov=90 tilt=${TILT:--45} pan=$((90 * n - 225)) ! video/x-raw,width=480,height=480 ! screen.sink_$n"
  places="$places sink_$n::xpos=$((480 * n - 480)) sink_$n::ypos=480"
done

# shellcheck disable=SC2086 # These are several words each.
exec gst-launch-1.0 clcompositor name=screen $places ! clconvertscale ! ${SINK:-autovideosink} \
  ${SOURCE:-v4l2src} ! clconvertscale output-memory=device ! tee name=camera \
  camera. ! $warp projection=equirectangular ! video/x-raw,width=1920,height=480 ! screen.sink_0 $views

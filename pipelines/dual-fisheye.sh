#!/bin/sh
# Stitches a 360 camera's video or picture, whose two circles lie side by side, into a whole sphere.
# The arguments are the file, its whole width, and the degrees across each circle. Adjust those until the
# seams meet. SINK replaces the window.
#   pipelines/dual-fisheye.sh door.mkv 320 195
set -euf
[ $# = 3 ] || { echo "usage: $0 FILE WIDTH DEGREES" >&2; exit 2; }
half=$(($2 / 2))

# shellcheck disable=SC2086 # SINK may be several words.
exec gst-launch-1.0 filesrc location="$1" ! decodebin ! clconvertscale output-memory=device ! tee name=both \
  both. ! queue ! clconvertscale crop-right="$half" ! sphere.sink_0 \
  both. ! queue ! clconvertscale crop-left="$half" ! sphere.sink_1 \
  clstitch name=sphere blend=multiband sink_0::lens=fisheye sink_0::lens-fov="$3" \
  sink_1::lens=fisheye sink_1::lens-fov="$3" sink_1::rotation='180 0 0' ! clconvertscale ! ${SINK:-autovideosink}

#!/usr/bin/env bash
# A car's fisheyes as one view from above, of the given size. Each line of FOLDER/ground.txt has a
# camera's name and the nine numbers of its matrix. NAME.yaml is its calibration, and NAME.ENDING its
# video or picture. SINK replaces the window.
#   pipelines/surround-view.sh car mkv 1200 1600
set -euf
[ $# = 4 ] || { echo "usage: $0 FOLDER ENDING WIDTH HEIGHT" >&2; exit 2; }
lines=$(sed '1s/^\xef\xbb\xbf//' "$1/ground.txt")

pads=() cameras=() n=0
while read -r name matrix; do
  [ -n "$matrix" ] || continue
  pads+=("sink_$n::lens=fisheye" "sink_$n::calibration=$1/$name.yaml" "sink_$n::matrix=${matrix//[[:space:]]/ }")
  cameras+=(filesrc "location=$1/$name.$2" ! decodebin ! "ground.sink_$n")
  n=$((n + 1))
done <<< "$lines"

# shellcheck disable=SC2086 # SINK may be several words.
exec gst-launch-1.0 clstitch name=ground projection=plane "${pads[@]}" ! "video/x-raw,width=$3,height=$4" \
  ! clconvertscale ! ${SINK:-autovideosink} "${cameras[@]}"

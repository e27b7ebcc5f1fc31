#!/bin/sh
# Steadies the video of a file, and writes it without its sound. Further arguments are properties of clstabilize.
#   pipelines/stabilize.sh door.mkv steady.mp4 zoom=1.15
set -euf
[ $# -ge 2 ] || { echo "usage: $0 INPUT OUTPUT.mp4 [PROPERTY=VALUE...]" >&2; exit 2; }
input=$1 output=$2
shift 2
[ "$(realpath "$input")" != "$(realpath "$output")" ] || { echo 'the output would overwrite the input' >&2; exit 2; }

exec gst-launch-1.0 -e filesrc location="$input" ! decodebin ! cldeinterlace ! clstabilize look-ahead=30 "$@" \
  ! clconvertscale video-direction=auto ! x264enc pass=qual quantizer=20 ! mp4mux ! filesink location="$output"

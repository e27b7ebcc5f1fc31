#!/bin/sh
# Develops the first frame of a raw file that has no header into a PNG. The format is a name from
# docs/formats.md. Further arguments are properties of cldebayer. Set STRIDE if rows are padded.
#   pipelines/raw-file-to-picture.sh sensor.raw rggb12le 640 480 picture.png
#   pipelines/raw-file-to-picture.sh sensor.raw rggb12le 640 480 picture.png tuning=sensor.json
set -euf
[ $# -ge 5 ] || { echo "usage: $0 FILE FORMAT WIDTH HEIGHT OUTPUT.png [PROPERTY=VALUE...]" >&2; exit 2; }
file=$1 format=$2 width=$3 height=$4 output=$5
shift 5

case $format in
  ????) bits=8 ;;
  ????10p) bits=10 ;;
  ????12p) bits=12 ;;
  ????14p) bits=14 ;;
  *) bits=16 ;;
esac
stride=${STRIDE:-$(((width * bits + 7) / 8))}
size=$(wc -c < "$file")
if [ "$size" = 0 ] || [ $((size % (stride * height))) != 0 ]; then
  echo "$file has $size bytes, but such a frame has $((stride * height))" >&2
  exit 1
fi

exec gst-launch-1.0 -q filesrc location="$file" blocksize=$((stride * height)) num-buffers=1 \
  ! "video/x-bayer,format=$format,width=$width,height=$height,framerate=1/1" \
  ! cldenoise stride="$stride" temporal=0 ! cldebayer develop=true "$@" ! video/x-raw,format=RGB \
  ! pngenc ! filesink location="$output"

#!/bin/sh
# Shows 10-bit PQ or HLG video on an SDR display. Arguments are properties of cltonemap, such as
# target-peak=100. SOURCE and SINK replace the two ends of the pipeline. For a file:
#   SOURCE='filesrc location=hdr.mkv ! decodebin' pipelines/hdr-to-sdr.sh
set -euf

# shellcheck disable=SC2086 # SOURCE and SINK may be several words.
exec gst-launch-1.0 ${SOURCE:-v4l2src} \
  ! 'video/x-raw,format={P010_10LE,I420_10LE},colorimetry={bt2100-pq,bt2100-hlg}' \
  ! cltonemap "$@" ! video/x-raw,format=NV12,colorimetry=bt709 \
  ! clconvertscale ! ${SINK:-autovideosink}

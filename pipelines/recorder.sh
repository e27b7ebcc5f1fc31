#!/usr/bin/env bash
# A recorder. Each camera is denoised, masked, stamped with the time and recorded into FOLDER. All of
# them are shown in a mosaic, and go into one batch for a detector. A camera is a file or a URI such
# as rtsp://..., and Ctrl-C finishes the recordings. MASK has the regions to hide, or is
# empty for none. SINK replaces the
# window, and DETECTOR the element that takes the tensors.
#   pipelines/recorder.sh recordings door.mkv yard.mkv gate.mkv drive.mkv
set -euf
[ $# -ge 2 ] || { echo 'usage: recorder.sh FOLDER CAMERA...' >&2; exit 2; }
folder=$1/$(date +%F-%H%M%S)
shift
mkdir -p "$folder"

cameras=() n=0
for camera; do
  source=(filesrc "location=$camera" ! decodebin)
  [[ $camera != *://* ]] || source=(uridecodebin "uri=$camera")
  # clockoverlay only attaches its text, since cloverlay follows it. x264enc needs even sizes, and
  # by default would hold back more frames than the queues have room for.
  cameras+=("${source[@]}" ! cldenoise ! clmask "regions=${MASK-0 0.6 0.25 1}"
    ! clockoverlay 'time-format=%F %T' ! cloverlay ! tee "name=camera$n"
    "camera$n." ! queue ! clconvertscale add-borders=false ! 'video/x-raw,width=[2,16384,2],height=[2,16384,2]'
    ! x264enc tune=zerolatency speed-preset=veryfast pass=qual
    ! matroskamux ! filesink "location=$folder/camera$n.mkv"
    "camera$n." ! queue max-size-bytes=0 ! "mosaic.sink_$n"
    "camera$n." ! queue max-size-bytes=0 ! "batch.sink_$n")
  n=$((n + 1))
done

# shellcheck disable=SC2086 # SINK and DETECTOR may be several words.
exec gst-launch-1.0 -e \
  clcompositor name=mosaic layout=grid background=black ! video/x-raw,width=1920,height=1080 ! clconvertscale ! ${SINK:-autovideosink} \
  cltensor name=batch width=640 height=640 ! ${DETECTOR:-fakesink} "${cameras[@]}"

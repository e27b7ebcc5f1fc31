#!/usr/bin/env bash
# Reports what Intel's GPU compiler makes of the kernels that each element uses by default.
# Fails if one needs scratch memory, or if more than a quarter are narrower than SIMD16.
#
#   intel_kernels.sh [PATTERN]     only the pipelines that match
set -euf -o pipefail
tests=$(dirname "$0")
CLCAM_DUMP_DIR=$(mktemp -d)
trap 'rm -rf "$CLCAM_DUMP_DIR"' EXIT
export CLCAM_DUMP_DIR CLCAM_TUNING=intel

nv12=video/x-raw,format=NV12,width=640,height=360
while read -r pipeline; do
  [[ $pipeline =~ ${1:-} ]] || continue
  # shellcheck disable=SC2086 # A pipeline is several words.
  gst-launch-1.0 -q videotestsrc num-buffers=1 ! $pipeline ! fakesink
done << END
$nv12 ! cldenoise
$nv12 ! clconvertscale ! video/x-raw,format=RGBA
${nv12/NV12/YUY2} ! clconvertscale ! video/x-raw,format=NV12
${nv12/NV12/BGRx} ! clconvertscale ! video/x-raw,format=NV12
$nv12 ! clconvertscale ! video/x-raw,format=RGBA,width=320,height=180
$nv12 ! clconvertscale ! video/x-raw,width=320,height=180
$nv12 ! clwarp lens=pinhole intrinsics="640,640,320,180" distortion="-0.25,0,0,0"
$nv12 ! clconvolve
$nv12 ! clmedian
$nv12 ! clmedian window=5x5
$nv12 ! clsobel
$nv12 ! clcanny
$nv12 ! cllut location=$tests/samples/look.cube
${nv12/NV12/P010_10LE},colorimetry=bt2100-pq ! cltonemap
video/x-bayer,format=rggb,width=640,height=360 ! cldebayer
video/x-bayer,format=rggb,width=640,height=360 ! clstatistics ! cldenoise ! cldebayer develop=true
$nv12 ! clstatistics ! clbalance hue=0.1 ! clenhance ! clenhance method=clahe
$nv12 ! clmask regions="0,0,0.5,0.5" ! cloverlay ! clcompositor ! cltensor width=64 height=64
$nv12 ! clwarp lens=fisheye mount=ceiling projection=equirectangular ! clstitch ! clstabilize ! cltexture
$nv12,interlace-mode=interleaved ! cldeinterlace
END

find "$CLCAM_DUMP_DIR" -name '*.cl' -print0 | xargs -0 -n 1 -P "$(nproc)" "$tests/../tools/intel-kernels" | sort |
  awk 'BEGIN { row = "%-44s %-16s %5s %8s\n"; printf row, "Program", "Kernel", "SIMD", "Scratch" }
       { printf row, $1, $2, $3, $4; wide += $3 >= 16; spilled += $4 > 0 }
       END { print NR " kernels, " wide " at SIMD16 or wider, " spilled " with scratch memory"
             exit spilled > 0 || 4 * wide < 3 * NR }'

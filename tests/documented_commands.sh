#!/usr/bin/env bash
# Runs the shell blocks of the README and docs/, and the recipes in pipelines/, as they are written.
# Only the two ends of a pipeline are replaced: v4l2src by $CAMERA, and autovideosink by $SCREEN.
#
#   documented_commands.sh BUILD-FOLDER [PATTERN]     only the blocks and recipes that match
#
# Two blocks are left out: packaging.sh runs the one that installs, and CI runs `./dev test` itself.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
build=$1 pattern=${2:-}
offers='video/x-raw,format=YUY2;video/x-bayer;video/x-raw,format=P010_10LE,colorimetry=bt2100-pq'
export CAMERA=${CAMERA:-videotestsrc num-buffers=3 ! capsfilter caps=$offers} SCREEN=${SCREEN:-fakesink}
export GST_PLUGIN_PATH=$build/gst G_DEBUG=fatal-criticals
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

mkdir bin
ln -s "$root/pipelines" "$root"/tests/samples/* .
gst-launch-1.0 -q videotestsrc num-buffers=3 ! video/x-raw,format=I420_10LE,colorimetry=bt2100-pq \
  ! x264enc ! matroskamux ! filesink location=hdr.mkv
gst-launch-1.0 -q videotestsrc num-buffers=5 ! video/x-raw,format=I420 ! x264enc ! matroskamux ! filesink location=door.mkv
for name in yard gate drive; do cp door.mkv $name.mkv; done
mkdir car
ln -s ../door.mkv car/front.mkv
echo '{K: [100, 0, 160, 0, 100, 120, 0, 0, 1], D: [0, 0, 0, 0]}' > car/front.yaml
echo 'front 1 0 440 0 1 200 0 0 1' > car/ground.txt
head -c $((640 * 480 * 2)) /dev/zero | tr '\0' '\4' > sensor.raw
ln -s "$build" build
ln -s "$build/wrapper/clcam-info" bin
cat > dev << END
#!/bin/sh
[ "\$1" = test ] || exec "$root/dev" "\$@"
END
cat > bin/gst-launch-1.0 << END
#!/usr/bin/env bash
set -f
words=()
for word; do
  case \$word in
    v4l2src) words+=(\$CAMERA) ;;
    autovideosink) words+=(\$SCREEN) ;;
    videotestsrc) words+=(videotestsrc num-buffers=3) ;;
    *) words+=("\$word") ;;
  esac
done
exec $(command -v gst-launch-1.0) -q --no-position "\${words[@]}"
END
chmod +x dev bin/gst-launch-1.0
PATH=$work/bin:$PATH

run() {
  printf '== %s\n' "$1"
  bash -euo pipefail -c "${1//\/usr\/share/$work}" < /dev/null
}

while IFS= read -r -d '' block; do
  if [[ $block =~ $pattern && $block != *'meson setup'* ]]; then run "${block#$'\n'}"; fi
done < <("$root/tests/code_blocks.sh" sh "$root/README.md" "$root"/docs/*.md)

# A recipe's comment shows how to call it, in indented lines. One without any takes no arguments.
for recipe in pipelines/*.sh pipelines/*.py; do
  [[ $(< "$recipe") =~ $pattern ]] || continue
  while IFS= read -r call; do
    run "$call"
  done < <(sed -n 's/^#   //p' "$recipe" | grep . || echo "$recipe")
done
if [ -e recording.mp4 ]; then grep -q avc1 recording.mp4; fi

"""clstabilize and cldeinterlace on real clips. It prints the figures of docs/quality.md."""
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import cv2
import numpy

DATA = Path(os.environ.get("CLCAM_TEST_DATA", ""))


def output_of(command, given=None):
    return subprocess.run(command, input=given, stdout=subprocess.PIPE, check=True).stdout


def decoded(path, width, height, frames):
    raw = output_of(["ffmpeg", "-v", "error", "-i", path, "-frames:v", str(frames), "-s", f"{width}x{height}",
                     "-vf", "extractplanes=y", "-f", "rawvideo", "-"])
    return numpy.frombuffer(raw, numpy.uint8).reshape(-1, height, width)


def through(element, frames, parse=""):
    _, height, width = frames.shape
    with tempfile.NamedTemporaryFile() as file:
        frames.tofile(file.name)
        raw = output_of(f"gst-launch-1.0 -q filesrc location={file.name} ! rawvideoparse format=gray8 width={width} "
                        f"height={height} {parse} ! {element} ! fdsink".split())
    return numpy.frombuffer(raw, numpy.uint8).reshape(-1, height, width)


def jitter(frames):
    """The mean change, from frame to frame, of how a fitted similarity moves four points."""
    _, height, width = frames.shape
    middle = numpy.zeros((height, width), numpy.uint8)
    middle[height // 8:-height // 8, width // 8:-width // 8] = 1
    points = numpy.array([[x * width / 4, y * height / 4, 1] for x in (1, 3) for y in (1, 3)])
    moves = []
    for first, second in zip(frames, frames[1:]):
        corners = cv2.goodFeaturesToTrack(first, 300, 0.01, 8, mask=middle)
        tracked, found, _ = cv2.calcOpticalFlowPyrLK(first, second, corners, None)
        moves.append(points @ cv2.estimateAffinePartial2D(corners[found == 1], tracked[found == 1])[0].T)
    return numpy.linalg.norm(numpy.diff(moves, axis=0), axis=2).mean()


def psnr(frames, truth):
    return numpy.mean([cv2.PSNR(a, b) for a, b in zip(frames, truth, strict=True)])


class Footage(unittest.TestCase):
    def test_jitter_is_taken_out(self):
        clips = [decoded(path, 640, 360, 180) for path in sorted((DATA / "shaky").iterdir())]
        before = [jitter(clip[:150]) for clip in clips]
        for settings, most in (("", 0.19), ("look-ahead=30", 0.12)):
            left = [jitter(through(f"clstabilize {settings}", clip)[:150]) / own for clip, own in zip(clips, before)]
            mean = numpy.exp(numpy.log(left).mean())
            print(f"clstabilize {settings}: {mean:.3f} of the jitter is left", numpy.round(left, 3))
            with self.subTest(settings):
                self.assertLessEqual(mean, most)

    def test_deinterlacing_beats_bwdif(self):
        ours, theirs = [], []
        for path in sorted((DATA / "clips").glob("*.y4m")):
            width = 352 if path.stem == "tennis" else 384
            clip = decoded(path, width, 240, 16)
            woven = clip[0::2].copy()
            woven[:, 1::2] = clip[1::2, 1::2]
            ours.append(psnr(through("cldeinterlace", woven, "interlaced=true top-field-first=true"), clip))
            raw = output_of(f"ffmpeg -v error -f rawvideo -pix_fmt gray -s {width}x240 -i - -vf bwdif=1:0 "
                            "-f rawvideo -".split(), woven.tobytes())
            theirs.append(psnr(numpy.frombuffer(raw, numpy.uint8).reshape(clip.shape), clip))
        print(f"cldeinterlace: {numpy.mean(ours):.2f} dB, bwdif: {numpy.mean(theirs):.2f}", numpy.round([ours, theirs], 1))
        self.assertGreaterEqual(numpy.mean(ours), max(30.2, numpy.mean(theirs) + 0.5))


if __name__ == "__main__":
    if not (DATA / "shaky").is_dir():
        sys.exit(77)  # Meson counts that as skipped.
    unittest.main()

#!/usr/bin/env python3
"""PSNR and SSIM of cldenoise beside its peers, with crops to look at.

    quality.py FOLDER OUTPUT-FOLDER

FOLDER holds clean pictures, pairs named *_real and *_mean, or clean 4:2:0 Y4M clips. cldenoise
runs with its defaults. Each peer gets the best of several settings for each row.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np

PICTURES = {".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff"}
generator = np.random.default_rng(1)


def noisy(clean, sigma):
    return np.clip(np.rint(clean + generator.normal(0, sigma, clean.shape)), 0, 255).astype(np.uint8)


def ssim(a, b):
    a, b = a.astype(float), b.astype(float)

    def blur(x):
        return cv2.GaussianBlur(x, (11, 11), 1.5)

    means, squares = blur(a) * blur(b), blur(a) ** 2 + blur(b) ** 2
    top = (2 * means + 6.5025) * (2 * (blur(a * b) - means) + 58.5225)
    return (top / ((squares + 6.5025) * (blur(a * a + b * b) - squares + 58.5225))).mean()


def shape_of(clip):
    """A clip is an array of frames: BGR pictures, or I420 with the chroma below the luma."""
    colour = clip.ndim == 4
    return colour, clip.shape[2], clip.shape[1] if colour else clip.shape[1] * 2 // 3


def through(command, clip):
    with tempfile.TemporaryFile() as file:
        file.write(clip.tobytes())
        file.seek(0)
        result = subprocess.run(command, stdin=file, stdout=subprocess.PIPE, check=True).stdout
    return np.frombuffer(result, np.uint8).reshape(clip.shape)


def ours(quality):
    def run(clip):
        colour, width, height = shape_of(clip)
        parse = f"rawvideoparse format={'bgr' if colour else 'i420'} width={width} height={height}"
        return through(f"gst-launch-1.0 -q fdsrc ! {parse} ! cldenoise quality={quality} ! fdsink".split(), clip)

    return run


def ffmpeg(graph):
    def run(clip):
        colour, width, height = shape_of(clip)
        raw = f"-f rawvideo -pix_fmt {'bgr24' if colour else 'yuv420p'}"
        return through(f"ffmpeg -v error {raw} -s {width}x{height} -i - -vf {graph} {raw} -".split(), clip)

    return run


def contenders(sigma):
    return {
        "input": [lambda clip: clip],
        **{f"cldenoise {quality}": [ours(quality)] for quality in ("fast", "normal", "best")},
        "hqdn3d": [ffmpeg(f"hqdn3d={s * sigma}:{s * sigma}:{t * sigma}:{t * sigma}") for s in (0.6, 1.2, 2.4) for t in (1.5, 3, 5)],
        "vaguedenoiser": [ffmpeg(f"vaguedenoiser={t * sigma}") for t in (1, 1.4, 1.9)],
        "nlmeans": [ffmpeg(f"nlmeans={s * sigma}:5:r=9") for s in (0.6, 0.8, 1)],
    }


def judged(clip):
    """The part that counts: luma from the sixth frame on, or a whole picture."""
    colour, _, height = shape_of(clip)
    frames = clip[5:] if len(clip) > 5 else clip
    return frames if colour else frames[:, :height]


def compare(title, pairs, sigma, output):
    """Prints one table for (noisy, clean) clips, and writes crops of the first."""
    print(f"\n{title}\n\n| Denoiser | PSNR | SSIM |\n|---|---|---|")
    crops = []
    for name, runs in contenders(sigma).items():
        trials = [[both for given, clean in pairs for both in zip(judged(run(given)), judged(clean))] for run in runs]
        scores = [np.mean([cv2.PSNR(*both) for both in trial]) for trial in trials]
        best = trials[int(np.argmax(scores))]
        print(f"| {name} | {max(scores):.2f} | {np.mean([ssim(*both) for both in best]):.3f} |", flush=True)
        top, left = (max(side // 2 - 100, 0) for side in best[0][0].shape[:2])
        crop = best[0][0][top : top + 200, left : left + 200].copy()
        crops.append(cv2.putText(crop, name, (4, 14), cv2.FONT_HERSHEY_PLAIN, 1, (255, 255, 255)))
    cv2.imwrite(str(output / (title.replace(" ", "-").replace(",", "") + ".png")), np.hstack(crops))


def read_picture(path):
    """Cut to a size that needs no row padding."""
    picture = cv2.imread(str(path))
    if picture is None:
        sys.exit(f"cannot read {path}")
    return picture[None, : picture.shape[0] // 2 * 2, : picture.shape[1] // 8 * 8]


def as_i420(grey):
    return np.vstack([grey, np.full((len(grey) // 2, grey.shape[1]), 128, np.uint8)])[None]


def read_clip(path):
    header, frames = path.read_bytes().split(b"\n", 1)
    width, height = (int(word[1:]) for word in header.split()[1:3])
    if width % 8 or height % 2 or len(frames) % (6 + width * height * 3 // 2):
        sys.exit(f"{path} must be 8-bit 4:2:0, with a width that is a multiple of 8 and an even height")
    return np.frombuffer(frames, np.uint8).reshape(-1, 6 + width * height * 3 // 2)[:, 6:].reshape(-1, height * 3 // 2, width)


def as_webcam(clip):
    """Noise of sigma 6, and then each plane through JPEG at quality 70."""
    _, width, height = shape_of(clip)

    def jpeg(plane):
        return cv2.imdecode(cv2.imencode(".jpg", plane, [cv2.IMWRITE_JPEG_QUALITY, 70])[1], cv2.IMREAD_GRAYSCALE).ravel()

    frames = [[frame[:height], *frame[height:].reshape(2, height // 2, width // 2)] for frame in noisy(clip, 6)]
    return np.array([np.concatenate([jpeg(plane) for plane in frame]) for frame in frames]).reshape(clip.shape)


def main(folder, output):
    output.mkdir(exist_ok=True)
    pictures = sorted(path for path in folder.glob("*") if path.suffix.lower() in PICTURES)
    real = [path for path in pictures if path.stem.endswith("_real")]
    clips = sorted(folder.glob("*.y4m"))
    if not pictures and not clips:
        sys.exit(f"{folder} has no pictures and no Y4M clips")
    if real:
        pairs = [(read_picture(path), read_picture(path.with_stem(path.stem[:-4] + "mean"))) for path in real]
        compare(f"{folder.name}, real noise", pairs, 6, output)
    elif pictures:
        greys = [as_i420(cv2.cvtColor(read_picture(path)[0], cv2.COLOR_BGR2GRAY)) for path in pictures]
        for sigma in 15, 25:
            compare(f"{folder.name}, sigma {sigma}", [(noisy(grey, sigma), grey) for grey in greys], sigma, output)
    for path in clips:
        clean = read_clip(path)
        compare(f"{path.stem}, sigma 15", [(noisy(clean, 15), clean)], 15, output)
        compare(f"{path.stem}, webcam", [(as_webcam(clean), clean)], 6, output)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]))

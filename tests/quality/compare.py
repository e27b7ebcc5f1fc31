#!/usr/bin/env python3
"""PSNR and SSIM of cldenoise beside its peers, with crops to look at.

    compare.py FOLDER OUTPUT-FOLDER

FOLDER holds clean pictures, pairs named *_real and *_mean, or clean 4:2:0 Y4M clips. cldenoise
runs with its defaults, and on the pairs with noise=coloured. Each peer gets the best of several
settings for each row.
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from material import as_webcam, compressed, encoded, luma, noisy, read_clip, read_pair, read_picture

PICTURES = {".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff"}
RECORDING = "-crf 23"
RECORDED_FRAMES = 60

Filter = Callable[[np.ndarray], np.ndarray]


def ssim(a: np.ndarray, b: np.ndarray) -> float:
    a, b = a.astype(float), b.astype(float)

    def blur(x: np.ndarray) -> np.ndarray:
        return cv2.GaussianBlur(x, (11, 11), 1.5)

    means, squares = blur(a) * blur(b), blur(a) ** 2 + blur(b) ** 2
    top = (2 * means + 6.5025) * (2 * (blur(a * b) - means) + 58.5225)
    return (top / ((squares + 6.5025) * (blur(a * a + b * b) - squares + 58.5225))).mean()


def shape_of(clip: np.ndarray) -> tuple[bool, int, int]:
    """Whether it is BGR, its width and its height."""
    colour = clip.ndim == 4
    return colour, clip.shape[2], (clip if colour else luma(clip)).shape[1]


def through(command: str, clip: np.ndarray) -> np.ndarray:
    with tempfile.TemporaryFile() as file:
        file.write(clip.tobytes())
        file.seek(0)
        result = subprocess.run(command.split(), stdin=file, stdout=subprocess.PIPE, check=True).stdout
    return np.frombuffer(result, np.uint8).reshape(clip.shape)


def ours(settings: str) -> Filter:
    def run(clip: np.ndarray) -> np.ndarray:
        colour, width, height = shape_of(clip)
        parse = f"rawvideoparse format={'bgr' if colour else 'i420'} width={width} height={height}"
        return through(f"gst-launch-1.0 -q fdsrc ! {parse} ! cldenoise {settings} ! fdsink", clip)

    return run


def ffmpeg(graph: str) -> Filter:
    def run(clip: np.ndarray) -> np.ndarray:
        colour, width, height = shape_of(clip)
        raw = f"-f rawvideo -pix_fmt {'bgr24' if colour else 'yuv420p'}"
        return through(f"ffmpeg -v error {raw} -s {width}x{height} -i - -vf {graph} {raw} -", clip)

    return run


def contenders(sigma: float, settings: str) -> dict[str, list[Filter]]:
    return {
        "input": [lambda clip: clip],
        **{f"cldenoise {quality}": [ours(f"quality={quality} {settings}")] for quality in ("fast", "normal", "best")},
        "hqdn3d": [ffmpeg(f"hqdn3d={s * sigma}:{s * sigma}:{t * sigma}:{t * sigma}") for s in (0.6, 1.2, 2.4) for t in (1.5, 3, 5)],
        "vaguedenoiser": [ffmpeg(f"vaguedenoiser={t * sigma}") for t in (1, 1.4, 1.9)],
        "nlmeans": [ffmpeg(f"nlmeans={s * sigma}:5:r=9") for s in (0.6, 0.8, 1)],
    }


def judged(clip: np.ndarray) -> np.ndarray:
    """The part that counts: luma from the sixth frame on, or a whole picture."""
    frames = clip[5:] if len(clip) > 5 else clip
    return frames if clip.ndim == 4 else luma(frames)


def compare(title: str, pairs: list[tuple[np.ndarray, np.ndarray]], sigma: float, output: Path, settings: str = "") -> None:
    """Prints one table for (noisy, clean) clips, and writes crops of the first."""
    print(f"\n{title}\n\n| Denoiser | PSNR | SSIM |\n|---|---|---|")
    crops = []
    for name, runs in contenders(sigma, settings).items():
        trials = [[both for given, clean in pairs for both in zip(judged(run(given)), judged(clean))] for run in runs]
        scores = [np.mean([cv2.PSNR(*both) for both in trial]) for trial in trials]
        best = trials[int(np.argmax(scores))]
        print(f"| {name} | {max(scores):.2f} | {np.mean([ssim(*both) for both in best]):.3f} |", flush=True)
        top, left = (max(side // 2 - 100, 0) for side in best[0][0].shape[:2])
        crop = best[0][0][top : top + 200, left : left + 200].copy()
        crops.append(cv2.putText(crop, name, (4, 14), cv2.FONT_HERSHEY_PLAIN, 1, (255, 255, 255)))
    cv2.imwrite(str(output / (title.replace(" ", "-").replace(",", "") + ".png")), np.hstack(crops))


def compare_recordings(title: str, clean: np.ndarray, sigma: float) -> None:
    """The clip runs to and fro, to be long enough. Peers get the setting with the best PSNR, and
    hqdn3d also runs at its defaults."""
    order = np.pad(np.arange(len(clean)), (0, max(RECORDED_FRAMES - len(clean), 0)), "reflect")
    clean = clean[order]
    given = noisy(clean, sigma)
    whole = len(encoded(given, "h264", RECORDING))
    print(f"\n{title}\n\n| Denoiser | Size, % | PSNR of the recording |\n|---|---|---|")
    for name, runs in (contenders(sigma, "") | {"hqdn3d, defaults": [ffmpeg("hqdn3d")]}).items():
        best = max((run(given) for run in runs), key=lambda out: cv2.PSNR(judged(out), judged(clean)))
        psnr = cv2.PSNR(judged(compressed(best, "h264", RECORDING)), judged(clean))
        print(f"| {name} | {100 * len(encoded(best, 'h264', RECORDING)) / whole:.1f} | {psnr:.2f} |", flush=True)


def as_i420(grey: np.ndarray) -> np.ndarray:
    return np.vstack([grey, np.full((len(grey) // 2, grey.shape[1]), 128, np.uint8)])[None]


def main(folder: Path, output: Path) -> None:
    output.mkdir(exist_ok=True)
    pictures = sorted(path for path in folder.glob("*") if path.suffix.lower() in PICTURES)
    real = [path for path in pictures if path.stem.endswith("_real")]
    clips = sorted(folder.glob("*.y4m"))
    if not pictures and not clips:
        sys.exit(f"{folder} has no pictures and no Y4M clips")
    if real:
        compare(f"{folder.name}, real noise", [read_pair(path) for path in real], 6, output, "noise=coloured")
    elif pictures:
        greys = [as_i420(cv2.cvtColor(read_picture(path)[0], cv2.COLOR_BGR2GRAY)) for path in pictures]
        for sigma in 15, 25:
            compare(f"{folder.name}, sigma {sigma}", [(noisy(grey, sigma), grey) for grey in greys], sigma, output)
    for path in clips:
        clean = read_clip(path)
        compare(f"{path.stem}, sigma 15", [(noisy(clean, 15), clean)], 15, output)
        compare(f"{path.stem}, webcam", [(as_webcam(clean), clean)], 6, output)
        compare(f"{path.stem}, H.264", [(compressed(noisy(clean, 8), "h264", RECORDING), clean)], 8, output)
        compare_recordings(f"{path.stem}, sigma 8, recorded with x264 {RECORDING}", clean, 8)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]))

#!/usr/bin/env python3
"""Fits the denoiser's constants, and writes them to cl_kernels/denoise/tuning.h.

    fit.py DATA-FOLDER [STAGE...]

The stages are filters, fast, best, meter and coloured, and by default all run in that order. Each
raises the mean PSNR of its cases by a pattern search. Half of the material takes no part in that,
and only shows whether the gain carries over.
"""

import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from material import as_webcam, chroma, compressed, luma, noisy, read_clip, read_pair, read_picture, read_video, to_codes, with_camera_noise
from trial import Tuning, denoise, read_tuning, write_tuning

# Clean material costs nothing while it keeps this PSNR, which leaves room for other material.
HARMLESS = 50
CHROMA_WEIGHT = 0.3
# A step must gain this many dB, or a constant would follow the accidents of the material.
LEAST_GAIN = 0.001
STEPS = 1.3, 1.15, 1.07
SHARES = re.compile(r"percentile|_share|pooling|diagonal|settled|blend.guidance|blend.window|guide_noise")


@dataclass
class Case:
    kind: str
    given: np.ndarray
    clean: np.ndarray
    form: str = "I420"
    quality: str = "normal"
    coloured: bool = False
    weight: float = 1

    def score(self, tuning: Tuning) -> float:
        out, _ = denoise(tuning, self.given, self.form, self.quality, self.coloured)
        parts = [(luma, 1), (chroma, CHROMA_WEIGHT)] if self.form == "I420" else [(np.asarray, 1)]
        total = 0.0
        for part, weight in parts:
            frames = [cv2.PSNR(*both) for both in zip(part(out), part(self.clean))]
            if self.kind == "clean":
                total += np.mean(np.minimum(frames, HARMLESS)) - HARMLESS
            else:
                total += weight * np.mean(frames[min(5, len(frames) - 1) :])
        return total


def video_cases(clips: list[np.ndarray], pairs: list[tuple[np.ndarray, np.ndarray]]) -> Iterator[Case]:
    for i, clip in enumerate(clips):
        yield Case("clean", clip, clip)
        yield Case("white", noisy(clip, 20), clip, weight=2)
        yield Case("white", noisy(clip, (4, 8)[i % 2]), clip)
        yield Case("camera", with_camera_noise(clip, pairs[i % len(pairs)]), clip)
        yield Case("coded", compressed(noisy(clip, 8), "h264", ("-crf 23 -g 8", "-crf 25 -bf 0")[i % 2]), clip)
        yield Case("coded", as_webcam(clip), clip, weight=0.5)


def picture_cases(paths: list[Path], pairs: list[tuple[np.ndarray, np.ndarray]]) -> Iterator[Case]:
    for path in paths:
        picture = read_picture(path)
        grey = cv2.cvtColor(picture[0], cv2.COLOR_BGR2GRAY)[None, :384, :384]
        for sigma in 15, 25:
            yield Case("still", noisy(grey, sigma), grey, "GRAY8")
        for top, left in np.random.default_rng(1).integers(0, np.array(picture.shape[1:3]) - 96, (6, 2)):
            crop = picture[:, top : top + 96, left : left + 96]
            yield Case("clean", crop, crop, "BGR", weight=0.2)
    for real, mean in pairs:
        # With weaker noise too, or any fixed estimate would do.
        for share in 1, 0.4:
            yield Case("coloured", to_codes(share * real + (1.0 - share) * mean), mean, "BGR", coloured=True)


def split_material(data: Path) -> tuple[list[Case], list[Case]]:
    """The cases to fit, and those to check."""
    clips = [read_clip(data / f"clips/{name}.y4m") for name in ("hypersmooth", "snowboard", "tennis", "walk")]
    clips += [read_clip(data / "video/vtest_384x288.y4m"), read_clip(data / "video/flower_480x270.y4m")]
    clips += [read_video(data / f"shaky/video-{i}.m4v", 320, 180, 60, 24) for i in (3, 2, 1)]
    clips += [read_video(data / "shaky/patio.mp4", 320, 240, 40, 24)]
    pairs = [read_pair(path) for path in sorted(data.glob("polyu/*_real.JPG"))]
    pictures = sorted(data.glob("set12/*.png")) + sorted(data.glob("kodak/*.png"))
    fitted, checked = ([*video_cases(clips[i::2], pairs[i::2]), *picture_cases(pictures[i::2], pairs[i::2])] for i in (0, 1))
    return fitted, checked


@dataclass
class Stage:
    fits: Callable[[str, Tuning], bool]  # Whether it varies the constant of this name.
    kinds: str
    qualities: tuple[str, ...] = ("normal",)

    def cases(self, material: list[Case]) -> list[Case]:
        return [replace(case, quality=quality) for case in material for quality in self.qualities if case.kind in self.kinds.split()]


def is_for_fast(name: str, tuning: Tuning) -> bool:
    """The filters' arrays have the values for quality=fast in their second half."""
    array, index = name.rsplit(".", 1)
    return name.startswith(("blend.", "shrink.")) and f"{array}.{2 * int(index)}" not in tuning


STAGES = {
    "filters": Stage(lambda name, tuning: name.startswith(("blend.", "shrink.", "motion", "sinc")) and not is_for_fast(name, tuning), "white still camera"),
    "fast": Stage(is_for_fast, "white still coded", ("fast",)),
    "best": Stage(lambda name, _: name.startswith("wiener."), "white still", ("best",)),
    "meter": Stage(lambda name, _: name.startswith("meter.") and not name.startswith("meter.still"), "clean white still camera coded"),
    "coloured": Stage(lambda name, _: name.startswith("meter.still"), "coloured"),
}


def mean_score(cases: list[Case], tuning: Tuning) -> float:
    return float(np.average([case.score(tuning) for case in cases], weights=[case.weight for case in cases]))


def search(tuning: Tuning, names: list[str], cases: list[Case], step: float) -> Tuning:
    """Scales each constant in turn, for as long as that helps."""
    best = mean_score(cases, tuning)
    for name in names:
        for factor in step, 1 / step:
            start = tuning
            while not (SHARES.search(name) and tuning[name] * factor > 1):
                trial = tuning | {name: tuning[name] * factor}
                score = mean_score(cases, trial)
                if score < best + LEAST_GAIN:
                    break
                tuning, best = trial, score
            if tuning is not start:
                break
    return tuning


def main(data: Path, stages: list[str]) -> None:
    fitted, checked = split_material(data)
    tuning = read_tuning()
    for title in stages:
        stage = STAGES[title]
        names = [name for name in tuning if stage.fits(name, tuning)]
        cases = stage.cases(fitted), stage.cases(checked)
        before = [mean_score(each, tuning) for each in cases]
        for step in STEPS:
            tuning = search(tuning, names, cases[0], step)
            write_tuning(tuning)
            gains = [mean_score(each, tuning) - old for each, old in zip(cases, before)]
            print(f"{title}, steps of {step}: {gains[0]:+.3f} dB where fitted, {gains[1]:+.3f} on the rest", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(STAGES):
        sys.exit(__doc__)
    main(Path(sys.argv[1]), sys.argv[2:] or list(STAGES))

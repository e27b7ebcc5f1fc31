#!/usr/bin/env python3
"""Fits the denoiser's constants, and writes them to cl_kernels/denoise/tuning.h.

    fit.py DATA-FOLDER [STAGE...]

The stages are meter, filters, fast, best and coloured, and by default all run in that order. Each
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
HARMLESS = 49
LEAST_WHITE_GAIN = 1.7
CHROMA_WEIGHT = 0.3
SHORTFALL_WEIGHT = 2
# A step must gain this many dB, or a constant would follow the accidents of the material.
LEAST_GAIN = 0.002
STEPS = 1.25, 1.1
# In one direction, for the same reason.
MOST_STEPS = 2
SHARES = re.compile(r"percentile|_share|pooling|diagonal|settled|blend.window|guide_noise")


@dataclass
class Case:
    kind: str
    given: np.ndarray
    clean: np.ndarray
    form: str = "I420"
    quality: str = "normal"
    coloured: bool = False
    weight: float = 1
    # The least PSNR of each part. Any shortfall counts heavily.
    floors: tuple[float, ...] = (0, 0)

    def psnrs(self, out: np.ndarray) -> list[float]:
        """Of luma and chroma, or of all. A clean clip is as good as its worst frame."""
        if self.kind == "flat":
            # Specks and streaks stand out here, so large errors count for more.
            return [-5 * np.log10(np.mean(((out.astype(float) - self.clean) / 255) ** 4))]
        parts = (luma, chroma) if self.form == "I420" else (np.asarray,)
        frames = [[cv2.PSNR(*both) for both in zip(part(out), part(self.clean))] for part in parts]
        return [min(each) if self.kind == "clean" else np.mean(each[min(5, len(each) - 1) :]) for each in frames]

    def run(self, tuning: Tuning, temporal: float = 1) -> list[float]:
        return self.psnrs(denoise(tuning, self.given, self.form, self.quality, self.coloured, temporal))

    def with_floors(self, tuning: Tuning) -> "Case":
        """No result may be worse than its input, or than one that does not look back in time."""
        if self.kind == "clean":
            return replace(self, floors=(HARMLESS, HARMLESS))
        gain = LEAST_WHITE_GAIN if self.kind == "white" else 0
        floors = np.array(self.psnrs(self.given)) + gain
        return replace(self, floors=tuple(np.maximum(floors, self.run(tuning, temporal=0)) if len(self.given) > 1 else floors))

    def score(self, tuning: Tuning) -> float:
        psnrs = self.run(tuning)
        shortfall = sum(max(floor - psnr, 0) for floor, psnr in zip(self.floors, psnrs))
        if self.kind == "clean":
            return -shortfall
        return sum(weight * psnr for weight, psnr in zip((1, CHROMA_WEIGHT), psnrs)) - SHORTFALL_WEIGHT * shortfall


def middle_of(clip: np.ndarray) -> np.ndarray:
    """A part of an I420 clip, which is less likely to have any flat area."""
    height, width = luma(clip).shape[1:]
    planes = [luma(clip), *np.moveaxis(chroma(clip).reshape(-1, 2, height // 2, width // 2), 1, 0)]
    parts = [plane[:, -128 // halved :, 96 // halved : 288 // halved] for plane, halved in zip(planes, (1, 2, 2))]
    return np.hstack([part.reshape(len(clip), -1) for part in parts]).reshape(len(clip), -1, 192)


def video_cases(clips: list[np.ndarray], pairs: list[tuple[np.ndarray, np.ndarray]]) -> Iterator[Case]:
    for i, clip in enumerate(clips):
        yield Case("clean", clip, clip)
        yield Case("clean", middle_of(clip), middle_of(clip))
        yield Case("white", noisy(clip, 20), clip, weight=2)
        yield Case("white", noisy(clip, 4), clip)
        for j in i, i + 2:
            yield Case("camera", with_camera_noise(clip, pairs[j % len(pairs)]), clip)
        yield Case("coded", compressed(noisy(clip, 8), "h264", ("-crf 23 -g 8", "-crf 25 -bf 0", "-crf 25")[i % 3]), clip)
        yield Case("coded", as_webcam(clip) if i % 2 else compressed(noisy(clip, 6), "mjpeg", "-q:v 4"), clip)


def picture_cases(paths: list[Path], pairs: list[tuple[np.ndarray, np.ndarray]]) -> Iterator[Case]:
    for path in paths:
        picture = read_picture(path)
        grey = cv2.cvtColor(picture[0], cv2.COLOR_BGR2GRAY)[None, :384, :384]
        for sigma in 15, 25:
            yield Case("still", noisy(grey, sigma), grey, "GRAY8", weight=2)
        for top, left in np.random.default_rng(1).integers(0, np.array(picture.shape[1:3]) - 96, (6, 2)):
            crop = picture[:, top : top + 96, left : left + 96]
            yield Case("clean", crop, crop, "BGR", weight=0.2)
    flat = np.full((12, 192, 256), 128, np.uint8)
    yield Case("flat", noisy(flat, 25), flat, "GRAY8", weight=0.5)
    for real, mean in pairs:
        # With weaker noise too, or any fixed estimate would do.
        for share in 1, 0.4:
            yield Case("coloured", to_codes(share * real + (1.0 - share) * mean), mean, "BGR", coloured=True, weight=share**2)


def split_material(data: Path) -> tuple[list[Case], list[Case]]:
    """The cases to fit, and those to check."""
    clips = [read_clip(data / f"clips/{name}.y4m") for name in ("hypersmooth", "snowboard", "tennis", "walk")]
    clips += [read_clip(data / "video/vtest_384x288.y4m"), read_clip(data / "video/flower_480x270.y4m")]
    clips += [read_video(data / f"shaky/video-{i}.m4v", 320, 180, 60, 24) for i in (3, 2, 1)]
    clips += [read_video(data / "shaky/patio.mp4", 320, 240, 40, 24)]
    # In the same order, so that each video stays on one side.
    clips += [read_video(data / f"shaky/video-{i}.m4v", 480, 270, 200, 12) for i in (3, 2, 1)]
    clips += [read_video(data / "shaky/patio.mp4", 480, 360, 200, 12)]
    pairs = [read_pair(path) for path in sorted(data.glob("polyu/*_real.JPG"))]
    pictures = sorted(data.glob("set12/*.png")) + sorted(data.glob("kodak/*.png"))
    fitted, checked = ([*video_cases(clips[i::2], pairs[i::2]), *picture_cases(pictures[i::2], pairs[i::2])] for i in (0, 1))
    return fitted, checked


@dataclass
class Stage:
    fits: Callable[[str, Tuning], bool]  # Whether it varies the constant of this name.
    kinds: str
    quality: str = "normal"

    def cases(self, material: list[Case], tuning: Tuning) -> list[Case]:
        chosen = [replace(case, quality=self.quality) for case in material if case.kind in self.kinds.split()]
        return [case.with_floors(tuning) for case in chosen]


def is_for_fast(name: str, tuning: Tuning) -> bool:
    """Arrays that have values for quality=fast have them in their second half."""
    array, index = name.rsplit(".", 1)
    has_halves = name.startswith(("blend.", "shrink.", "meter.uneven", "meter.motion_in")) and f"{array}.1" in tuning
    return (has_halves and f"{array}.{2 * int(index)}" not in tuning) or array.startswith("meter.moving")


STAGES = {
    "meter": Stage(lambda name, tuning: name.startswith("meter.") and "still" not in name and not is_for_fast(name, tuning), "clean white still camera coded"),
    "filters": Stage(lambda name, tuning: name.startswith(("blend.", "shrink.", "motion", "sinc")) and not is_for_fast(name, tuning), "white still flat camera"),
    "fast": Stage(is_for_fast, "clean white still flat camera coded", "fast"),
    "best": Stage(lambda name, _: name.startswith("wiener."), "white still flat", "best"),
    "coloured": Stage(lambda name, _: name.startswith("meter.still"), "coloured"),
}


def mean_score(cases: list[Case], tuning: Tuning) -> float:
    return float(np.average([case.score(tuning) for case in cases], weights=[case.weight for case in cases]))


def search(tuning: Tuning, names: list[str], cases: list[Case], step: float) -> Tuning:
    """Scales each constant in turn, where that helps."""
    best = mean_score(cases, tuning)
    for name in names:
        for factor in step, 1 / step:
            start = tuning
            for _ in range(MOST_STEPS):
                if SHARES.search(name) and tuning[name] * factor > 1:
                    break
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
        cases = stage.cases(fitted, tuning), stage.cases(checked, tuning)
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

"""The denoiser's constants, as cl_kernels/denoise/tuning.h has them, and runs with other values."""

import ctypes
import re
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
HEADER = ROOT / "cl_kernels/denoise/tuning.h"
FIELD = re.compile(r"^  (?:float (\w+)(?:\[\w+\])* FITTED\(([^)]*)\)|(\w+) (\w+));", re.MULTILINE)
STRUCT = re.compile(r"typedef struct \w+ \{(.*?)\} (\w+);", re.DOTALL)

Tuning = dict[str, float]


def read_tuning() -> Tuning:
    """By names like blend.margin.0, in the order of memory."""
    structs: dict[str, Tuning] = {}
    for body, struct in STRUCT.findall(HEADER.read_text()):
        fields = structs[struct] = {}
        for name, values, inner, member in FIELD.findall(body):
            if inner:
                fields |= {f"{member}.{key}": value for key, value in structs[inner].items()}
            else:
                fields |= {f"{name}.{i}": float(value.strip(" \nf")) for i, value in enumerate(values.split(","))}
    return structs["Tuning"]


def write_tuning(tuning: Tuning) -> None:
    def rewrite_struct(struct: re.Match[str]) -> str:
        prefix = struct[2].removesuffix("Tuning").lower()

        def rewrite_field(field: re.Match[str]) -> str:
            if field[3]:
                return field[0]
            name = f"{prefix}.{field[1]}".lstrip(".")
            values = [tuning[f"{name}.{i}"] for i in range(field[2].count(",") + 1)]
            return field[0].replace(f"({field[2]})", "(" + ", ".join(f"{float(f'{value:.3g}')}f" for value in values) + ")")

        return FIELD.sub(rewrite_field, struct[0])

    HEADER.write_text(STRUCT.sub(rewrite_struct, HEADER.read_text()))


LIBRARY = ctypes.CDLL(str(ROOT / "build/tests/libdenoise-trial.so"))
LIBRARY.denoise_trial.restype = ctypes.c_bool


def denoise(
    tuning: Tuning, frames: np.ndarray, form: str, quality: str = "normal", coloured: bool = False, temporal: float = 1
) -> np.ndarray:
    """`form` is I420, GRAY8 or BGR."""
    frames = np.ascontiguousarray(frames)
    out = np.empty_like(frames)
    values = (ctypes.c_float * len(tuning))(*tuning.values())
    height = frames.shape[1] * 2 // 3 if form == "I420" else frames.shape[1]
    settings = ["fast", "normal", "best"].index(quality), int(coloured), ctypes.c_double(temporal)
    pointers = (ctypes.c_void_p(each.ctypes.data) for each in (frames, out))
    if not LIBRARY.denoise_trial(values, *settings, form.encode(), frames.shape[2], height, len(frames), *pointers):
        raise RuntimeError("the denoiser failed")
    return out

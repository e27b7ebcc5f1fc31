"""Clips and pictures to judge a denoiser on, and ways to spoil them.

A clip is an array of frames: grey or BGR pictures, or I420 with the chroma below the luma.
"""

import subprocess
import sys
import zlib
from pathlib import Path

import cv2
import numpy as np


def run(command: str | list[str], given: bytes = b"") -> bytes:
    words = command.split() if isinstance(command, str) else command
    return subprocess.run(words, input=given, stdout=subprocess.PIPE, check=True).stdout


def read_picture(path: Path) -> np.ndarray:
    """As a BGR clip, cut to a size that needs no row padding."""
    picture = cv2.imread(str(path))
    if picture is None:
        sys.exit(f"cannot read {path}")
    return picture[None, : picture.shape[0] // 2 * 2, : picture.shape[1] // 8 * 8]


def read_pair(real: Path) -> tuple[np.ndarray, np.ndarray]:
    """A picture named *_real, and its truth named *_mean."""
    return read_picture(real), read_picture(real.with_stem(real.stem.removesuffix("real") + "mean"))


def read_clip(path: Path) -> np.ndarray:
    header, frames = path.read_bytes().split(b"\n", 1)
    width, height = (int(word[1:]) for word in header.split()[1:3])
    if width % 8 or height % 2 or len(frames) % (6 + width * height * 3 // 2):
        sys.exit(f"{path} must be 8-bit 4:2:0, with a width that is a multiple of 8 and an even height")
    return np.frombuffer(frames, np.uint8).reshape(-1, 6 + width * height * 3 // 2)[:, 6:].reshape(-1, height * 3 // 2, width)


def read_video(path: Path, width: int, height: int, first: int, count: int) -> np.ndarray:
    """Part of any video, as I420. Reducing it weakens its own noise and coding."""
    filters = f"select=gte(n\\,{first}),scale={width}:{height}:flags=area"
    output = f"-vsync 0 -frames:v {count} -f rawvideo -pix_fmt yuv420p -".split()
    return np.frombuffer(run(["ffmpeg", "-v", "error", "-i", str(path), "-vf", filters, *output]), np.uint8).reshape(-1, height * 3 // 2, width)


def luma(clip: np.ndarray) -> np.ndarray:
    return clip[:, : clip.shape[1] * 2 // 3]


def chroma(clip: np.ndarray) -> np.ndarray:
    return clip[:, clip.shape[1] * 2 // 3 :]


def to_codes(values: np.ndarray) -> np.ndarray:
    return np.clip(np.rint(values), 0, 255).astype(np.uint8)


def generator_for(clip: np.ndarray) -> np.random.Generator:
    """A clip gets the same noise whatever else is measured."""
    return np.random.default_rng(zlib.crc32(clip[0].tobytes()))


def noisy(clip: np.ndarray, sigma: float) -> np.ndarray:
    return to_codes(clip + generator_for(clip).normal(0, sigma, clip.shape))


def with_camera_noise(clip: np.ndarray, pair: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    """Adds the noise of a real picture to I420, shifted anew for each frame."""
    real, mean = (cv2.cvtColor(each[0].astype(np.float32), cv2.COLOR_BGR2YCrCb) for each in pair)
    height, width = luma(clip).shape[1:]
    frames = []
    for frame, shift in zip(clip, generator_for(clip).integers(0, 4096, (len(clip), 2))):
        noise = (real - mean).take(np.arange(height) + shift[0], 0, mode="wrap").take(np.arange(width) + shift[1], 1, mode="wrap")
        halved = cv2.resize(noise, (width // 2, height // 2), interpolation=cv2.INTER_AREA)
        frames.append(frame + np.concatenate([noise[..., 0], halved[..., 2], halved[..., 1]], None).reshape(frame.shape))
    return to_codes(np.array(frames))


def encoded(clip: np.ndarray, codec: str, options: str) -> bytes:
    """`codec` is h264 or mjpeg."""
    height, width = luma(clip).shape[1:]
    return run(f"ffmpeg -v error {raw_options(codec)} -s {width}x{height} -r 30 -i - -threads 1 {options} -f {codec} -", clip.tobytes())


def raw_options(codec: str) -> str:
    """The codes stay as they are, whichever range the codec thinks they have."""
    return f"-f rawvideo -pix_fmt {'yuvj420p' if codec == 'mjpeg' else 'yuv420p'}"


def compressed(clip: np.ndarray, codec: str, options: str) -> np.ndarray:
    return np.frombuffer(run(f"ffmpeg -v error -f {codec} -i - {raw_options(codec)} -", encoded(clip, codec, options)), np.uint8).reshape(clip.shape)


def as_webcam(clip: np.ndarray) -> np.ndarray:
    """Noise of sigma 6, and then each plane through JPEG at quality 70."""
    height, width = luma(clip).shape[1:]

    def jpeg(plane: np.ndarray) -> np.ndarray:
        return cv2.imdecode(cv2.imencode(".jpg", plane, [cv2.IMWRITE_JPEG_QUALITY, 70])[1], cv2.IMREAD_GRAYSCALE).ravel()

    frames = [[frame[:height], *frame[height:].reshape(2, height // 2, width // 2)] for frame in noisy(clip, 6)]
    return np.array([np.concatenate([jpeg(plane) for plane in frame]) for frame in frames]).reshape(clip.shape)

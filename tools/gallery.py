"""Makes the README's picture: it renders a small town square, and shows what the elements make of it.

  gallery.py OUTPUT.png
"""
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy

Array = numpy.ndarray[Any, Any]
WIDTH, HEIGHT = 400, 240
SUN = numpy.array([-0.5, -0.7, -0.5])
# x is right, y down and z ahead. The ground is at y = 0, and the walls are 8 from the middle.
BALLS = [((-2.2, -1, 3), 1.0, (0.8, 0.12, 0.08)), ((0.6, -0.7, 2), 0.7, (0.9, 0.7, 0.1)),
         ((3, -1.2, 4), 1.2, (0.1, 0.3, 0.8)), ((2, -0.8, -3), 0.8, (0.1, 0.6, 0.3))]


def surroundings(origin: Array, rays: Array) -> Array:
    """Linear RGB of the paving, the house fronts and the sky."""
    to_ground = numpy.where(rays[..., 1] > 1e-6, -origin[1] / numpy.maximum(rays[..., 1], 1e-6), 1e6)
    to_walls = (8 * numpy.sign(rays[..., ::2]) - origin[::2]) / rays[..., ::2]
    to_wall = to_walls.min(axis=-1)
    x, y, z = numpy.moveaxis(origin + rays * numpy.minimum(to_ground, to_wall)[..., None], -1, 0)
    along = numpy.where(to_walls[..., 0] < to_walls[..., 1], z + 16, x)
    house = numpy.floor(along / 4)
    wall = 0.42 + 0.22 * numpy.sin(house[..., None] * [2.1, 2.6, 3.3] + [1, 1, 0]) + [0.1, 0, -0.1]
    wall *= numpy.where(y % 0.25 < 0.04, 0.7, 1)[..., None]
    wall[(abs(along % 2 - 1) < 0.45) & (-y % 2 > 0.8) & (-y % 2 < 1.7)] = (0.03, 0.06, 0.1)
    paving = numpy.where((numpy.floor(x) + numpy.floor(z)) % 2 == 0, 0.5, 0.2)
    for (cx, _, cz), radius, _ in BALLS:
        paving *= 1 - 0.7 * numpy.exp(-((x - cx - 0.4) ** 2 + (z - cz - 0.4) ** 2) / radius ** 2)
    sky = numpy.array([0.55, 0.7, 0.9]) + rays[..., 1:2] * [0.4, 0.35, 0.1]
    above = numpy.where((-y > 4 + 2 * (house % 2))[..., None], sky, wall)
    return numpy.where((to_ground < to_wall)[..., None], paving[..., None], above)


def rendered(origin: Array, rays: Array) -> Array:
    rays = rays / numpy.linalg.norm(rays, axis=-1, keepdims=True)
    light = surroundings(origin, rays)
    for centre, radius, colour in BALLS:
        along = rays @ (centre - origin)
        inside = radius ** 2 - numpy.sum((centre - origin) ** 2) + along ** 2
        normals = (origin + rays * (along - numpy.sqrt(abs(inside)))[..., None] - centre) / radius
        lit = numpy.maximum(normals @ SUN, 0)[..., None]
        light = numpy.where(((inside > 0) & (along > 0))[..., None], (0.2 + 0.8 * lit) * colour + 0.5 * lit ** 40, light)
    # Each pixel is the mean of three by three rays.
    return numpy.asarray(light.reshape(light.shape[0] // 3, 3, -1, 3, 3).mean(axis=(1, 3)))


def places(width: int, height: int) -> list[Array]:
    return numpy.meshgrid(*[(numpy.arange(3 * side) + 0.5 - 1.5 * side) / (1.5 * width) for side in (width, height)])


def as_codes(light: Array) -> Array:
    return numpy.asarray(255 * numpy.clip(light, 0, 1) ** (1 / 2.2))


def make(output: str, folder: Path) -> None:
    u, v = places(WIDTH, HEIGHT)
    view = rendered(numpy.array([0, -1.7, -3]), numpy.stack([u, v + 0.05, 1.3 + 0 * u], axis=-1))
    u, v = places(960, 960)
    radius = numpy.hypot(u, v)
    aside = numpy.sin(radius * numpy.pi / 2) / radius
    fisheye = rendered(numpy.array([0, -4.5, 0]), numpy.stack([u * aside, numpy.cos(radius * numpy.pi / 2), -v * aside], axis=-1))
    fisheye[radius[1::3, 1::3] > 1] = 0
    mosaic = numpy.empty((HEIGHT, WIDTH))
    # A sensor's colours are paler than the scene's.
    sensed = 0.6 * view + 0.4 * view.mean(axis=-1, keepdims=True)
    for site, (channel, sensitivity) in enumerate([(0, 0.5), (1, 0.9), (1, 0.9), (2, 0.6)]):
        mosaic[site // 2::2, site % 2::2] = 255 * sensitivity * sensed[site // 2::2, site % 2::2, channel]

    def source(name: str, codes: Array, caps: str = "video/x-raw,format=RGB") -> str:
        numpy.clip(codes, 0, 255).round().astype(numpy.uint8).tofile(folder / name)
        height, width = codes.shape[:2]
        return f"filesrc location={name} blocksize={codes.size} ! {caps},width={width},height={height},framerate=1/1"

    clean = source("clean", as_codes(view))
    noisy = source("noisy", as_codes(view) + numpy.random.default_rng(1).normal(0, 22, view.shape))
    dark = source("dark", as_codes(view / 50))
    ceiling = source("ceiling", as_codes(fisheye))
    raw = source("raw", mosaic, "video/x-bayer,format=rggb")
    grey = source("grey", mosaic, "video/x-raw,format=GRAY8")
    mask = "clmask effect=pixelate size=12 regions=0.04,0.38,0.42,0.86"
    tiles = [("Noisy", noisy), ("Dark", dark), ("Raw", grey), ("Ceiling fisheye", ceiling),
             ("cldenoise", f"{noisy} ! cldenoise"), ("clenhance", f"{dark} ! clenhance"),
             ("cldebayer", f"{raw} ! cldebayer develop=true"),
             ("clwarp", f"{ceiling} ! clwarp lens=fisheye mount=ceiling tilt=-40 fov=80 ! video/x-raw,width={WIDTH},height={HEIGHT}"),
             ("clmask", f"{clean} ! {mask}"), ("clcanny", f"{clean} ! clcanny"),
             ("clwarp, all round", f"{ceiling} ! clwarp lens=fisheye mount=ceiling projection=equirectangular "
                                   f"! video/x-raw,width={2 * WIDTH},height={HEIGHT}")]
    words = "gst-launch-1.0 -q clcompositor name=all".split()
    for i in range(len(tiles)):
        words += [f"sink_{i}::xpos={i % 4 * WIDTH}", f"sink_{i}::ypos={i // 4 * HEIGHT}"]
    words += ["!", "pngenc", "snapshot=true", "compression-level=9", "!", "filesink", f"location={Path(output).resolve()}"]
    for i, (label, line) in enumerate(tiles):
        width = WIDTH * (2 if i + 1 == len(tiles) else 1)
        words += f"{line} ! clconvertscale ! video/x-raw,format=RGB,width={width},height={HEIGHT},pixel-aspect-ratio=1/1".split()
        words += ["!", "imagefreeze", "num-buffers=1", "!", "textoverlay", f"text={label}", "font-desc=Sans 13", "auto-resize=false", "halignment=left",
                  "valignment=top", "xpad=6", "ypad=4", "!", "cloverlay", "!", f"all.sink_{i}"]
    subprocess.run(words, cwd=folder, check=True)


with tempfile.TemporaryDirectory() as work:
    make(sys.argv[1], Path(work))

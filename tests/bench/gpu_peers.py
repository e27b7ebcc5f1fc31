#!/usr/bin/env python3
"""Times NPP and OpenCV's OpenCL on 4K frames that stay on an NVIDIA GPU, for `bench --peers`."""

import ctypes as c
import time

import cv2
import numpy as np

W, H = 3840, 2160


class Size(c.Structure):
    _fields_ = [("a", c.c_int), ("b", c.c_int)]


class Rect(c.Structure):
    _fields_ = [(name, c.c_int) for name in "xywh"]


class StreamContext(c.Structure):
    _fields_ = [
        ("stream", c.c_void_p),
        *((name, c.c_int) for name in ("device", "processors", "threads", "block_threads")),
        ("shared_memory", c.c_size_t),
        *((name, c.c_int) for name in ("major", "minor", "flags", "reserved")),
    ]


cuda = c.CDLL("libcudart.so")
npp = [c.CDLL(f"libnpp{part}.so") for part in ("icc", "if", "ig", "idei", "ial")]


def attribute(number):
    value = c.c_int()
    cuda.cudaDeviceGetAttribute(c.byref(value), number, 0)
    return value.value


context = StreamContext(None, 0, *map(attribute, (16, 39, 1, 8, 75, 76)))


def on_device(array):
    pointer = c.c_void_p()
    cuda.cudaMalloc(c.byref(pointer), c.c_size_t(array.nbytes))
    cuda.cudaMemcpy(pointer, c.c_void_p(array.ctypes.data), c.c_size_t(array.nbytes), 1)
    return pointer


def function(name):
    return next(getattr(library, name) for library in npp if hasattr(library, name))


def call(name, *arguments):
    """Returns a step that calls an NPP function."""
    found = function(f"nppi{name}_Ctx")

    def step():
        if (status := found(*arguments, context)) < 0:
            raise RuntimeError(f"{name}: {status}")

    return step


def report(row, peer, steps, wait):
    best = float("inf")
    for _ in range(5):
        start = time.perf_counter()
        for _ in range(100):
            for step in steps:
                step()
        wait()
        best = min(best, (time.perf_counter() - start) / 100)
    print(f"{row}\t{peer}\t{best * 1e3:.4f}", flush=True)


def scene():
    """Like the scene of rows.cpp."""
    generator = np.random.default_rng(1)
    picture = np.full((H, W), 128.0)
    for i in range(W * H // 2000):
        centre = int(generator.integers(W)), int(generator.integers(H))
        cv2.circle(picture, centre, 5 + i % 40, generator.uniform(38, 217), -1)
    return np.clip(picture + generator.normal(0, 5.1, (H, W)), 0, 255).astype(np.uint8)


def time_npp(luma, kernel):
    grey = on_device(luma)
    out, small, floats, planar, scratch = (on_device(np.zeros(W * H * 16, np.uint8)) for _ in range(5))
    size, whole, corner, replicate = Size(W, H), Rect(0, 0, W, H), Size(0, 0), 2
    bordered = (grey, W, size, corner, out, W, size)
    to_rgb = call("NV12ToRGB_8u_P2C3R", (c.c_void_p * 2)(grey, grey), W, out, 3 * W, size)
    square, three = Size(640, 640), c.c_float * 3

    def tensor(interpolation):
        return [
            to_rgb,
            call("Resize_8u_C3R", out, 3 * W, size, whole, small, 1920, square, Rect(0, 140, 640, 360), interpolation),
            call("Convert_8u32f_C3R", small, 1920, floats, 7680, square),
            call("MulC_32f_C3IR", three(0.1, 0.1, 0.1), floats, 7680, square),
            call("Copy_32f_C3P3R", floats, 7680, (c.c_void_p * 3)(planar, small, scratch), 2560, square),
        ]

    def median(side):
        # This variant reads outside its region, so it gets one with a margin.
        inside = c.c_void_p(grey.value + 2 * W + 2)
        mask, anchor = Size(side, side), Size(side // 2, side // 2)
        return [call("FilterMedian_8u_C1R", inside, W, out, W, Size(W - 4, H - 4), mask, anchor, scratch)]

    rgba = on_device(np.repeat(luma, 4))
    pair, order = (rgba, 4 * W, out, 4 * W, size), (c.c_int * 4)(2, 1, 0, 3)
    i420 = (c.c_void_p * 3)(grey, small, planar), (c.c_int * 3)(W, W // 2, W // 2)
    x, y = np.meshgrid(np.arange(W) - W / 2, np.arange(H) - H / 2)
    shrink = 1 - 0.25 * (x * x + y * y) / W**2
    map_x, map_y = (on_device(np.float32(v * shrink + side / 2)) for v, side in ((x, W), (y, H)))
    weights, seven_by_seven = on_device(kernel), 400
    rows = {
        "convert NV12 to RGBA": [to_rgb],
        "convert NV12 to RGB": [to_rgb],
        "convert YUY2 to RGBA": [call("YUV422ToRGB_8u_C2C3R", rgba, 2 * W, out, 3 * W, size)],
        "convert YUY2 to NV12": [call("YCbCr422ToYCbCr420_8u_C2P2R", rgba, 2 * W, out, W, small, W, size)],
        "convert I420 to BGRx": [call("YUV420ToBGR_8u_P3C4R", *i420, out, 4 * W, size)],
        "convert BGRx to I420": [call("BGRToYUV420_8u_AC4P3R", rgba, 4 * W, (c.c_void_p * 3)(out, small, planar), i420[1], size)],
        "convert RGBA to BGRx": [call("SwapChannels_8u_C4R", *pair, order)],
        "convert RGB to RGBA": [call("SwapChannels_8u_C3C4R", rgba, 3 * W, *pair[2:], order, c.c_ubyte(255))],
        "scale bilinear RGBA to RGBA": [call("Resize_8u_C4R", rgba, 4 * W, size, whole, out, 5120, Size(1280, 720), Rect(0, 0, 1280, 720), 2)],
        "warp lens RGBA": [call("Remap_8u_C4R", rgba, size, 4 * W, whole, map_x, 4 * W, map_y, 4 * W, out, 4 * W, size, 2)],
        "convolve gaussian GRAY8": [call("FilterGaussBorder_8u_C1R", *bordered, seven_by_seven, replicate)],
        "convolve gaussian RGBA": [call("FilterGaussBorder_8u_C4R", rgba, 4 * W, size, corner, *pair[2:], seven_by_seven, replicate)],
        "tensor NV12": tensor(8),
        "tensor bilinear NV12": tensor(2),
        "median 3x3 GRAY8": median(3),
        "median 5x5 GRAY8": median(5),
        "convolve 5x5 GRAY8": [call("FilterBorder32f_8u_C1R", *bordered, weights, Size(5, 5), Size(2, 2), replicate)],
        "sobel x GRAY8": [call("FilterSobelVertBorder_8u_C1R", *bordered, replicate)],
        "canny GRAY8": [call("FilterCannyBorder_8u_C1R", *bordered, 0, 200, c.c_short(50), c.c_short(150), 2, replicate, scratch)],
        "debayer fast": [call("CFAToRGBA_8u_C1AC4R", grey, W, size, whole, out, 4 * W, 1, 0, c.c_ubyte(255))],
    }
    for row, steps in rows.items():
        report(row, "NPP", steps, cuda.cudaDeviceSynchronize)


def time_opencv(luma):
    grey, out = cv2.UMat(luma), cv2.UMat(luma)
    rows = {
        "median 3x3 GRAY8": lambda: cv2.medianBlur(grey, 3, out),
        "median 5x5 GRAY8": lambda: cv2.medianBlur(grey, 5, out),
        "canny GRAY8": lambda: cv2.Canny(grey, 50, 150, out, L2gradient=True),
    }
    for row, step in rows.items():
        report(row, "OpenCV OpenCL", [step], cv2.ocl.finish)


if __name__ == "__main__":
    time_npp(scene(), np.full((5, 5), 0.04, np.float32))
    if cv2.ocl.useOpenCL():
        time_opencv(scene())

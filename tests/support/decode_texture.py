"""Decodes a DDS or KTX file with another program's decoder, into RGBA floats where white is 1.

  decode_texture.py mesa|pillow|ffmpeg IN OUT

Mesa gives every level, one after another, and the others only the first.
"""
import ctypes
import struct
import subprocess
import sys
from pathlib import Path

import numpy

# OpenGL's internal format and the bytes of a block, by DDS's four characters or DXGI's number.
FROM_DDS = {b"DXT1": (0x83F0, 8), b"DXT5": (0x83F3, 16), b"ATI1": (0x8DBB, 8),
            83: (0x8DBD, 16), 95: (0x8E8F, 16), 98: (0x8E8C, 16)}


def levels_of(data):
    """The format, width, height and blocks of each level."""
    is_ktx = data.startswith(b"\xabKTX 11\xbb\r\n\x1a\n\x01\x02\x03\x04")
    if is_ktx:
        internal, _, width, height, _, _, _, count, key_bytes = struct.unpack_from("<9I", data, 28)
        at = 64 + key_bytes
    else:
        height, width, _, _, count = struct.unpack_from("<5I", data, 12)
        is_extended = data[84:88] == b"DX10"
        internal, block_bytes = FROM_DDS[data[128] if is_extended else data[84:88]]
        at = 148 if is_extended else 128
    for level in range(count):
        w, h = max(width >> level, 1), max(height >> level, 1)
        size = struct.unpack_from("<I", data, at)[0] if is_ktx else (w + 3) // 4 * ((h + 3) // 4) * block_bytes
        at += size + 4 * is_ktx
        yield internal, w, h, data[at - size:at]
    assert at == len(data), "the file is longer or shorter than its levels"


def mesa(path):
    egl, gl = ctypes.CDLL("libEGL.so.1"), ctypes.CDLL("libGL.so.1")
    egl.eglGetPlatformDisplay.restype = egl.eglCreateContext.restype = ctypes.c_void_p
    surfaceless, opengl, texture_2d, rgba, floats = 0x31DD, 0x30A2, 0x0DE1, 0x1908, 0x1406
    display = ctypes.c_void_p(egl.eglGetPlatformDisplay(surfaceless, None, None))
    assert egl.eglInitialize(display, None, None) and egl.eglBindAPI(opengl)
    assert egl.eglMakeCurrent(display, None, None, ctypes.c_void_p(egl.eglCreateContext(display, None, None, None)))
    levels = []
    for internal, width, height, blocks in levels_of(path.read_bytes()):
        gl.glCompressedTexImage2D(texture_2d, 0, internal, width, height, 0, len(blocks), blocks)
        levels.append(numpy.zeros(4 * width * height, numpy.float32))
        gl.glGetTexImage(texture_2d, 0, rgba, floats, ctypes.c_void_p(levels[-1].ctypes.data))
        assert gl.glGetError() == 0
    return numpy.concatenate(levels)


def pillow(path):
    from PIL import Image
    return numpy.asarray(Image.open(path).convert("RGBA")) / 255


def ffmpeg(path):
    command = ["ffmpeg", "-v", "error", "-f", "dds_pipe", "-i", path, "-pix_fmt", "rgba", "-f", "rawvideo", "-"]
    return numpy.frombuffer(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout, numpy.uint8) / 255


decoder, source, target = sys.argv[1:]
{"mesa": mesa, "pillow": pillow, "ffmpeg": ffmpeg}[decoder](Path(source)).astype(numpy.float32).tofile(target)

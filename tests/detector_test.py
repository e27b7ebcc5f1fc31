"""A real face detector, run by OpenCV, on cltensor's output, and clmask on its boxes."""
import os
import sys
import unittest
from pathlib import Path

import cv2
import gi
import numpy

gi.require_versions({"Gst": "1.0", "GstVideo": "1.0"})
from gi.repository import Gst, GstVideo

DATA = Path(os.environ.get("CLCAM_TEST_DATA", "")) / "detector"
WIDTH, HEIGHT = 320, 240


def through(element, bgr, regions=()):
    """The buffer that an element makes of a picture, which it gets as NV12."""
    height, width = bgr.shape[:2]
    pipeline = Gst.parse_launch(
        f"appsrc name=source format=time caps=video/x-raw,format=BGR,width={width},height={height},framerate=1/1"
        f" ! clconvertscale ! video/x-raw,format=NV12 ! {element} ! appsink name=sink")
    buffer = Gst.Buffer.new_wrapped(bgr.tobytes())
    buffer.pts, buffer.duration = 0, Gst.SECOND
    for region in regions:
        GstVideo.buffer_add_video_region_of_interest_meta(buffer, "face", *region)
    pipeline.set_state(Gst.State.PLAYING)
    pipeline.get_by_name("source").emit("push-buffer", buffer)
    pipeline.get_by_name("source").emit("end-of-stream")
    sample = pipeline.get_by_name("sink").emit("try-pull-sample", 120 * Gst.SECOND)
    pipeline.set_state(Gst.State.NULL)
    return sample.get_buffer()


def contents(buffer, dtype):
    return numpy.frombuffer(buffer.extract_dup(0, buffer.get_size()), dtype)


class Faces(unittest.TestCase):
    def setUp(self):
        self.network = cv2.dnn.readNetFromONNX(str(DATA / "version-RFB-320.onnx"))
        photograph = cv2.imread(str(DATA / "1.jpg"))
        self.picture = numpy.ascontiguousarray(photograph[:photograph.shape[0] // 4 * 4, :photograph.shape[1] // 4 * 4])

    def detect(self, tensor, least=0.7):
        """Boxes as left, top, right and bottom, in the tensor's pixels."""
        self.network.setInput(tensor)
        scores, boxes = self.network.forward(["scores", "boxes"])
        boxes = boxes[0] * [WIDTH, HEIGHT, WIDTH, HEIGHT]
        sized = numpy.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]])
        return boxes[list(cv2.dnn.NMSBoxes(sized.tolist(), scores[0, :, 1].tolist(), least, 0.3))]

    def by_opencv(self, picture, least=0.7):
        tensor = cv2.dnn.blobFromImage(picture, 1 / 128, (WIDTH, HEIGHT), (127, 127, 127), swapRB=True)
        height, width = picture.shape[:2]
        return self.detect(tensor, least) * ([width / WIDTH, height / HEIGHT] * 2)

    def by_cltensor(self, settings, least=0.7):
        buffer = through(f"cltensor width={WIDTH} height={HEIGHT} mean={127 / 255} scale={255 / 128} {settings}",
                         self.picture)
        meta = buffer.get_custom_meta("ClcamTensorMeta").get_structure()
        scale, offset = ([meta.get_array(f"{name}-{axis}")[1].get_nth(0) for axis in "xyxy"]
                         for name in ("scale", "offset"))
        return (self.detect(contents(buffer, numpy.float32).reshape(1, 3, HEIGHT, WIDTH), least) - offset) / scale

    def assert_among(self, faces, others):
        self.assertGreater(len(faces), 5)
        for face in faces:
            self.assertLess(numpy.abs(others - face).max(axis=1).min(), 0.25 * (face[2] - face[0]), face)

    def test_the_same_faces_are_found(self):
        # A face whose score is near the threshold may fall to either side of it.
        like_opencv = "method=bilinear add-borders=false"
        self.assert_among(self.by_opencv(self.picture), self.by_cltensor(like_opencv, 0.6))
        self.assert_among(self.by_cltensor(like_opencv), self.by_opencv(self.picture, 0.6))

    def test_boxes_from_a_letterbox_mask_the_faces(self):
        faces = self.by_cltensor("", 0.3).clip(0)
        self.assert_among(self.by_opencv(self.picture, 0.95), faces)
        regions = [(int(left), int(top), int(right - left) + 1, int(bottom - top) + 1)
                   for left, top, right, bottom in faces]
        buffer = through("clmask roi-types=face ! clconvertscale ! video/x-raw,format=BGR", self.picture, regions)
        masked = contents(buffer, numpy.uint8).reshape(self.picture.shape)
        for left, top, right, bottom in self.by_opencv(self.picture, 0.95).astype(int):
            self.assertLess(numpy.median(masked[top:bottom, left:right]), 2)
        self.assertEqual(len(self.by_opencv(masked, 0.95)), 0)


if __name__ == "__main__":
    if not DATA.is_dir():
        sys.exit(77)  # Meson counts that as skipped.
    Gst.init(None)
    unittest.main()

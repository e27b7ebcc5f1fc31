"""A Python program gets clcam's errors, in whichever order it loads OpenCV and GStreamer.

The order decides which unwinder libstdc++ binds to: see xcore/unwinder.cpp.
"""
import subprocess
import sys
import unittest

GSTREAMER = """
import gi
gi.require_version("Gst", "1.0")
from gi.repository import Gst
Gst.init(None)
"""

PLAY = """
for element in sys.argv[1:]:
    pipeline = Gst.parse_launch(f"videotestsrc num-buffers=2 ! video/x-raw,format=NV12 ! {element} ! fakesink")
    pipeline.set_state(Gst.State.PLAYING)
    message = pipeline.get_bus().timed_pop_filtered(120 * Gst.SECOND, Gst.MessageType.EOS | Gst.MessageType.ERROR)
    print(message.parse_error()[0].message if message.type == Gst.MessageType.ERROR else "the end")
    pipeline.set_state(Gst.State.NULL)
"""

# Errors from a property, from a parser, from negotiation and from the driver, and then none.
ELEMENTS = {
    'clwarp rotation="1 2"': "expected 3 numbers",
    f'clwarp calibration="{__file__}"': "no camera_matrix",
    "clconvertscale crop-left=999": "leaves nothing",
    'clprogram source="mistake"': "CL_BUILD_PROGRAM_FAILURE",
    "clmedian": "the end",
}


class LoadOrder(unittest.TestCase):
    def check(self, imports):
        program = subprocess.run([sys.executable, "-c", "import sys\n" + imports + PLAY, *ELEMENTS],
                                 capture_output=True, text=True, check=False)
        self.assertEqual(program.returncode, 0, program.stderr)
        for expected in ELEMENTS.values():
            self.assertIn(expected, program.stdout)

    def test_opencv_first(self):
        self.check("import cv2" + GSTREAMER)

    def test_opencv_last(self):
        self.check(GSTREAMER + "import cv2")

    def test_opencv_after_the_plugin(self):
        self.check(GSTREAMER + 'Gst.ElementFactory.make("clmedian")\nimport cv2')


if __name__ == "__main__":
    unittest.main()

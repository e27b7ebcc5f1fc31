#!/usr/bin/python3
# Takes one batch for each frame of some videos into NumPy, as a detector would.
#   pipelines/tensor-to-numpy.py door.mkv yard.mkv
import sys
import warnings
from typing import Any

import gi
import numpy

gi.require_version("Gst", "1.0")
from gi.repository import Gst


def results(buffer: Any, name: str) -> list[Any]:
    """One of cltensor's lists, which have a number for each item of the batch."""
    _, array = buffer.get_custom_meta("ClcamTensorMeta").get_structure().get_array(name)
    return [array.get_nth(i) for i in range(array.n_values)]


warnings.filterwarnings("ignore", "GObject.ValueArray")  # Only gst-python has a newer way to read arrays.
Gst.init(None)
videos = sys.argv[1:] or sys.exit("usage: tensor-to-numpy.py VIDEO...")
pipeline = Gst.parse_launch(
    "cltensor name=batch width=640 height=640 ! appsink name=sink sync=false max-buffers=2"
    + "".join(f" filesrc name=file{i} ! decodebin ! batch.sink_{i}" for i in range(len(videos))))
for i, video in enumerate(videos):
    pipeline.get_by_name(f"file{i}").set_property("location", video)
pipeline.set_state(Gst.State.PLAYING)

sink = pipeline.get_by_name("sink")
while not (error := pipeline.get_bus().pop_filtered(Gst.MessageType.ERROR)) and not sink.get_property("eos"):
    if sample := sink.emit("try-pull-sample", Gst.SECOND):
        buffer = sample.get_buffer()
        batch = numpy.frombuffer(buffer.extract_dup(0, buffer.get_size()), numpy.float32).reshape(-1, 3, 640, 640)
        # The network runs here. An x that it finds in item i is (x - offset-x[i]) / scale-x[i] in that video.
        for item, pad, time in zip(batch, results(buffer, "sources"), results(buffer, "timestamps")):
            if pad >= 0:
                print(f"{videos[pad]} at {time / Gst.SECOND:.2f} s has a mean of {item.mean():.3f}")
pipeline.set_state(Gst.State.NULL)
sys.exit(error.parse_error()[0].message if error else 0)

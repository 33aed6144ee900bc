"""The SDK's .bag and .db3 recordings."""

import sqlite3
from collections import deque
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

from ..._files import readable
from ...errors import CameraError, InputError
from ..frame import Frame
from . import _sdk
from ._snapshots import calibration_of, snapshot, to_frame
from .live import frame_counts

MAX_BYTES = 100 * 10**9
ROOM = 10_000  # frames in the queue: playback deadlocks if that fills
ANY_IMAGE = """
select 1 from messages join topics on topics.id = topic_id where name like '%/image/data%' limit 1
"""


def read_recording(path: Path, warmup: int, frames: int) -> Frame:
    """The median of `frames` after `warmup`, or of the last ones if the file is too short."""
    warmup, frames = frame_counts(warmup, frames)
    file = readable(path, MAX_BYTES)
    try:
        if file.suffix.lower() == ".db3":
            _look_into(file)
        context = _sdk.new_context()
        return _play(context.load_device(str(file)), warmup, frames)
    except (CameraError, InputError) as error:
        raise type(error)(f"{file}: {error}") from None
    except (RuntimeError, _sdk.Stalled, sqlite3.Error) as error:
        raise InputError(f"{file}: not a RealSense recording, or cut off ({error})") from None


def _look_into(file: Path) -> None:
    """The SDK never returns from loading a .db3 that has no frames."""
    with closing(sqlite3.connect(f"{file.resolve().as_uri()}?mode=ro", uri=True)) as database:
        if not database.execute(ANY_IMAGE).fetchone():
            raise InputError("the recording holds no frames")


def _play(device: Any, warmup: int, frames: int) -> Frame:
    device.set_real_time(False)
    found = {kind: _sdk.offered(device, kind) for kind in ("depth", "color")}
    streams = {kind: options[0] for kind, options in found.items() if options}
    if "depth" not in streams:
        raise InputError("the recording has no depth stream")
    images, streams = " with ".join(streams), streams | _sdk.accelerometer(device)
    try:
        calibration = calibration_of(streams)
    except CameraError as error:
        raise InputError(str(error)) from None

    def ended() -> bool:
        return bool(device.current_status().name == "stopped")

    # Unpaused, it would begin to play as the first sensor starts, and the second would miss frames.
    with _sdk.started(streams, ROOM, opened=device.pause) as queue:
        device.resume()
        source = _sdk.pairs(queue, streams, frames, ended)
        last = deque(islice(source, warmup + frames), maxlen=frames)
        # A few frames are too brief to show whether the camera kept still.
        later = list(islice(source, max(_sdk.STILL - warmup - frames, 0) * ("accel" in streams)))
    if not last:
        raise InputError(f"the recording holds no frames of {images}")
    last[-1]["accel"] = [*last, *later][-1]["accel"]
    return to_frame([snapshot(pair) for pair in last], calibration, _sdk.label_of(device))

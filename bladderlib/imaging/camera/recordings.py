"""The SDK's .bag and .db3 recordings."""

import sqlite3
from collections import deque
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

from ..._files import readable
from ...errors import CameraError, InputError
from ..frame import Frame, median_frame
from . import _sdk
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
    except (RuntimeError, TimeoutError, sqlite3.Error) as error:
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

    def ended() -> bool:
        return bool(device.current_status().name == "stopped")

    # Unpaused, it would begin to play as the first sensor starts, and the second would miss frames.
    with _sdk.started(streams, ROOM, opened=device.pause) as queue:
        device.resume()
        last = deque(islice(_sdk.pairs(queue, streams, ended), warmup + frames), maxlen=frames)
    if not last:
        raise InputError(f"the recording holds no frames of {' with '.join(streams)}")
    return median_frame([_sdk.to_frame(pair, _sdk.label_of(device)) for pair in last])

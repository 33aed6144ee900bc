"""Choosing the size and rate of a camera's streams."""

import warnings
from collections.abc import Iterable
from itertools import product
from typing import Any

from ...errors import CameraError, InputError
from ._sdk import Streams, accelerometer, info, offered

Size = tuple[int, int]
DEPTH_SIZE = (848, 480)  # at which a D435 is most accurate
FPS, USB_2_FPS = 30, 15


def choose_streams(device: Any, size: Size, depth_size: Size | None) -> Streams:
    """The streams of these sizes, or on USB 2 the nearest, and the accelerometer's if any."""
    options = {kind: offered(device, kind) for kind in ("color", "depth")}
    for kind in options:
        if not options[kind]:
            raise CameraError(
                f"{info(device, 'name')} has no {kind} stream. Use a D435, or the like"
            )
    slow = info(device, "usb_type_descriptor").startswith("2")
    for kind, name, asked in (("color", "size", size), ("depth", "depth_size", depth_size)):
        sizes = {_size(profile) for _, profile in options[kind]}
        if asked and asked not in sizes and not slow:
            raise no_such_size(name, asked, sizes)

    # A D405 has one sensor for both streams, which must then have one size and rate.
    shared = options["color"][0][0].name == options["depth"][0][0].name
    if shared and depth_size not in (None, size):
        raise InputError(
            f"this camera takes colour and depth at one size, so depth_size {depth_size} cannot "
            f"differ from size {size}. Leave depth_size out"
        )
    wanted = {"color": size, "depth": size if shared else depth_size or DEPTH_SIZE}
    candidates = [
        {"color": color, "depth": depth}
        for color, depth in product(*options.values())
        if not shared or _mode(color[1]) == _mode(depth[1])
    ]
    if not candidates:
        raise CameraError("this camera's one sensor has no size and rate for both colour and depth")

    def misfit(streams: Streams) -> list[int]:
        modes = [(*_mode(profile), *wanted[kind]) for kind, (_, profile) in streams.items()]
        sizes = [abs(width - w) + abs(height - h) for width, height, _, w, h in modes]
        return sizes + [abs(mode[2] - (USB_2_FPS if slow else FPS)) for mode in modes]

    streams = min(candidates, key=misfit)
    if slow:
        _warn_of_usb_2(streams, wanted, options)
    elif _size(streams["color"][1]) != size:
        raise no_such_size("size", size, {_size(both["color"][1]) for both in candidates})
    return streams | accelerometer(device)


def no_such_size(name: str, size: Size, sizes: Iterable[Size]) -> InputError:
    return InputError(f"{name} {size} is not one of this camera's: {sorted(sizes)}")


def _warn_of_usb_2(streams: Streams, wanted: dict[str, Size], options: dict[str, Any]) -> None:
    words = "{} at {} × {} and {} fps".format
    lacking = " and ".join(
        words(kind, *size, FPS)
        for kind, size in wanted.items()
        if (*size, FPS) not in [_mode(profile) for _, profile in options[kind]]
    )
    using = ", with ".join(words(kind, *_mode(profile)) for kind, (_, profile) in streams.items())
    warnings.warn(
        f"the camera is on USB 2{lacking and f', which lacks {lacking}'}; using {using}. "
        "A USB 3 port and cable do better",
        stacklevel=6,
    )


def _size(profile: Any) -> Size:
    return profile.width(), profile.height()


def _mode(profile: Any) -> tuple[int, int, int]:
    return *_size(profile), profile.fps()

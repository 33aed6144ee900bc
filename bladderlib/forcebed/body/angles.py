"""Frames of joint angles: their file, and the frames in between."""

import re
import reprlib
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from ... import _checks as check
from ..._cells import as_text, from_text
from ..._files import PathLike, atomic, writable
from ...errors import InputError
from . import _text
from ._turns import Angles, Triple, table, unknown, wrap
from .model import ORIGIN, Body
from .standard import or_default

MAX_TITLE, MAX_FRAMES = 31, 50_000
_CUT_LINE = re.compile(r"\S+( +-?\d+\.\d{6}){2} +-?\d+(\.\d{0,5})?")


@dataclass(frozen=True, init=False)
class Frame:
    """The joint angles at one instant, for ``Body.pose(frame.angles, frame.origin)``.

    Parameters
    ----------
    title
        One line of at most 31 characters.
    angles
        (yaw, pitch, roll) in degrees, by joint. A joint that is absent is at zero.
    origin
        Where the body is, (x, y, z) in m.
    """

    title: str
    angles: dict[str, Triple]
    origin: Triple

    def __init__(
        self, title: str, angles: Angles | None = None, origin: ArrayLike = (0, 0, 0)
    ) -> None:
        if len(title := _text.name("title", title).strip()) > MAX_TITLE:
            raise InputError(f"a title has at most {MAX_TITLE} characters, not {len(title)}")
        joints = list(angles) if isinstance(angles, Mapping) else []
        triples = map(tuple, table("angles", angles, joints).tolist())
        vars(self).update(
            title=title,
            angles=dict(zip(joints, triples, strict=True)),
            origin=tuple(_text.lengths("origin", origin, (3,)).tolist()),
        )


def read_angles(path: PathLike, body: Body | None = None) -> list[Frame]:
    """Read an angle file.

    Parameters
    ----------
    path
        A text file. Each frame is a title, a line ``JOINT yaw pitch roll`` in degrees for every
        joint, and an optional line ``ORIGIN x y z`` in m.
    body
        The body whose joints the file names. None stands for the `default` one.

    Returns
    -------
    list of Frame
        The frames, in the file's order.
    """
    joints = or_default(body).joints
    file, rows = _text.rows(path)
    _check_end(file, *rows[-1])
    marked = set(map(as_text, joints)) - set(joints)
    rows = [(at, row.replace("'", "", 1) if _is_data(row, marked) else row) for at, row in rows]
    blocks: list[tuple[int, str, dict[str, list[float]]]] = []
    for (line, text), (_, following) in pairwise([*rows, (0, "end")]):
        with check.located(file, line):
            seen = blocks[-1][2] if blocks else None
            if seen is None or len(seen) - (ORIGIN in seen) == len(joints):
                # "RUN 1 2 3" is a title if joints follow it, and otherwise an unknown joint.
                stray = _is_triple(text) and not _is_data(following, joints)
                if not (stray or _is_data(text, joints)):
                    blocks.append((line, _title(text), {}))
                    check_count(len(blocks))
                    continue
                if seen is None:
                    raise InputError(f"expected a frame's title, not {reprlib.repr(text)}")
            name, triple = _joint_line(text, joints, seen)
            seen[name] = triple
    frames = []
    for line, title, seen in blocks:
        with check.located(file, line):
            origin = seen.pop(ORIGIN, (0, 0, 0))
            if len(seen) < len(joints):
                raise InputError(_lacks(joints, seen))
            frames.append(Frame(title, {joint: seen[joint] for joint in joints}, origin))
    return frames


def _check_end(file: Path, line: int, text: str) -> None:
    """`write_angles` gives every number six decimals, and ends with a line break."""
    if _CUT_LINE.fullmatch(text) and file.read_bytes().endswith(text.encode()):
        raise InputError(
            f"{file}, line {line}: the file seems cut off inside its last number, "
            f"{text.split()[-1]}. If that number is whole, add a line break after it"
        )


def _title(line: str) -> str:
    """Without the quotes and the empty cells that a spreadsheet adds, or `_title_line`'s marks."""
    title = " ".join(line.rstrip(",; \t").split("\t"))
    quoted = re.fullmatch(r'"((?:[^"]|"")+)"', title)
    title = quoted[1].replace('""', '"') if quoted else title
    return from_text(title[:-1]) if quoted and title.endswith(" ") else title


def _title_line(title: str, joints: Collection[str]) -> str:
    """Quoted if it would be misread, by `read_angles` or by a spreadsheet."""
    line = as_text(title)
    if line != title:
        line += " "  # which tells our apostrophes from a title's own
    formula = line != title or re.search(r' "*[=+\-@]', line)  # spaces may part cells too
    if formula or _text.is_blank(line) or _is_data(line, joints) or _title(line) != line:
        line = '"' + line.replace('"', '""') + '"'
    if _text.is_blank(line) or _is_data(line, joints):
        raise InputError(f"the title {title!r} would not be read back as a title")
    return line


def _is_data(line: str, joints: Collection[str]) -> bool:
    name, *words = _text.fields(line)
    return name in (*joints, ORIGIN) and len(words) > 1 and _text.is_number(words[0])


def _is_triple(line: str) -> bool:
    _, *words = _text.fields(line)
    return len(words) == 3 and all(map(_text.is_number, words))


def _lacks(joints: Collection[str], seen: Collection[str]) -> str:
    return f"the frame has no line for {', '.join(j for j in joints if j not in seen)}"


def _joint_line(
    line: str, joints: Collection[str], seen: Collection[str]
) -> tuple[str, list[float]]:
    name, *words = _text.fields(line)
    if name in seen:
        raise InputError(f"{name} is repeated in this frame")
    if name not in (*joints, ORIGIN):
        if _is_triple(line):
            raise InputError(unknown("joint", name, joints))
        raise InputError(f"{_lacks(joints, seen)} before {reprlib.repr(line)}")
    if len(words) != 3:
        raise InputError(f"{name} needs 3 numbers, not {len(words)}")
    return name, _text.numbers(words)


def write_angles(
    frames: Iterable[Frame], path: PathLike, body: Body | None = None, *, overwrite: bool = False
) -> Path:
    """Write an angle file, to six decimals, for `read_angles`.

    Parameters
    ----------
    frames
        1 to 50 000 frames.
    path
        The text file to write.
    body
        The body whose joints the file names. None stands for the `default` one.
    overwrite
        Whether to replace a file that exists.

    Returns
    -------
    pathlib.Path
        The file.
    """
    file, joints, lines = writable(path, overwrite), or_default(body).joints, []
    for joint in joints:
        if as_text(joint) != joint and as_text(joint) in joints:
            raise InputError(f"a file cannot tell the joints {joint} and {as_text(joint)} apart")
    cells = {name: as_text(name) for name in (*joints, ORIGIN)}
    for frame in listed(frames):
        named = dict(zip(joints, table("angles", frame.angles, joints).tolist(), strict=True))
        if any(frame.origin):
            named[ORIGIN] = frame.origin
        lines.append(_title_line(frame.title, {*joints, *cells.values()}))
        lines += [
            f"{cells[n]:<6} {a:z11.6f} {b:z11.6f} {c:z11.6f}" for n, (a, b, c) in named.items()
        ]
    content = "\n".join([*lines, ""]).encode()
    if len(content) > _text.MAX_TEXT_BYTES:
        raise InputError(f"{file}: would be too large to read back; write fewer frames")
    with atomic(file) as scratch:
        scratch.write_bytes(content)
    return file


def inbetween(frames: Iterable[Frame], n: int) -> list[Frame]:
    """Add frames between those given, to make a movement smooth.

    Each angle goes the short way round in equal steps, and the origin along a straight line.

    Parameters
    ----------
    frames
        The K key frames.
    n
        The number of steps from each key frame to the next, at least 1.

    Returns
    -------
    list of Frame
        (K − 1)·n + 1 frames. Each title is its key frame's, with ``.0``, ``.1`` and so on.

    Examples
    --------
    >>> from bladderlib.forcebed import body
    >>> keys = [body.Frame("straight"), body.Frame("bent", {"LK": (0, 90, 0)})]
    >>> [(frame.title, frame.angles["LK"][1]) for frame in body.inbetween(keys, 2)]
    [('straight.0', 0.0), ('straight.1', 45.0), ('bent.0', 90.0)]
    """
    frames, n = listed(frames), check.count("n", n, 1)
    check_count((len(frames) - 1) * n + 1)
    joints = list({joint: None for frame in frames for joint in frame.angles})

    def step(frame: Frame, j: int, angles: ArrayLike, origin: ArrayLike) -> Frame:
        title = f"{frame.title[: MAX_TITLE - len(str(j)) - 1]}.{j}"
        return Frame(title, dict(zip(joints, wrap(angles), strict=True)), origin)

    keys = [(frame, table("angles", frame.angles, joints)) for frame in frames]
    result = []
    for (frame, here), (following, there) in pairwise(keys):
        change, shift = wrap(wrap(there) - wrap(here)), np.subtract(following.origin, frame.origin)
        result += [
            step(frame, j, here + change * j / n, frame.origin + shift * j / n) for j in range(n)
        ]
    return [*result, step(frames[-1], 0, keys[-1][1], frames[-1].origin)]


def listed(frames: Iterable[Frame]) -> list[Frame]:
    check.instance("frames", frames, Iterable)
    result = list(frames)
    for frame in result:
        check.instance("each frame", frame, Frame)
    check_count(len(result))
    return result


def check_count(count: int) -> None:
    if not 1 <= count <= MAX_FRAMES:
        raise InputError(f"a sequence has 1 to {MAX_FRAMES:,} frames, not {count:,}")

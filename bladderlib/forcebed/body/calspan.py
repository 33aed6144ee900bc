"""Joint angles from the segment angles that the Calspan crash simulator writes."""

import math
import reprlib
import sys
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ... import _checks as check
from ..._files import PathLike
from ..._progress import progress_bar
from ..._values import Floats
from ...errors import InputError
from . import _text
from ._turns import Angles, Triple, matrix, table, unknown, wrap
from .angles import Frame, check_count
from .model import Body
from .standard import or_default

# The components of one data set, by code, in the order of a record.
WIDTHS = dict.fromkeys(("LA", "LV", "LD", "AA", "AV", "AD"), 4) | {
    "JP": 6,
    "PS": 7,
    "BS": 4,
    "SS": 10,
}
ANKLES = ("LA", "RA")


@dataclass
class _Deck:
    debug: bool
    counts: dict[str, int]
    segments: list[str]
    joints: dict[str, tuple[str, str]]  # the proximal and the distal segment


def read_calspan(
    deck: PathLike,
    records: PathLike,
    body: Body | None = None,
    *,
    defaults: Angles | None = None,
    widths: Mapping[str, int] | None = None,
    literal_ankle: bool = False,
) -> list[Frame]:
    """Convert the Calspan crash simulator's segment angles into joint angles.

    Two triples of angles give each rotation, and the one nearer to the frame before is kept.

    Parameters
    ----------
    deck
        The definition deck: a text file that gives a record's layout, the segments and the joints.
    records
        A text file with a line for each instant: the time, and then the deck's data sets. Only the
        segments' angles (the AD sets, in degrees) are used.
    body
        The body whose segments and joints the deck names. None stands for the `default` one.
    defaults
        (yaw, pitch, roll) in degrees, for joints that the deck lacks. Any others are at zero.
    widths
        How many numbers a data set has, by its code, where that is not the usual: ``{"AD": 3}``.
    literal_ankle
        Whether to add 90° to the pitch of the ankles, ``LA`` and ``RA``, as Badler does. That is
        exact only at zero roll, so by default the foot's frame is turned instead.

    Returns
    -------
    list of Frame
        One for each record, titled by its time, as in ``t=0.06``.
    """
    body, sizes = or_default(body), dict(WIDTHS)
    usual = dict(zip(body.joints, table("defaults", defaults, body.joints), strict=True))
    check.instance("widths", {} if widths is None else widths, Mapping)
    for code, width in (widths or {}).items():
        least = 3 if check.option("each code in widths", code, WIDTHS) == "AD" else 1
        sizes[code] = check.count(f"widths[{code!r}]", width, least)
    layout = _read_deck(deck, body)
    times, absolute = _read_records(records, layout, sizes)

    rotations = matrix(absolute * [-1, -1, 1])  # Calspan's y and z point the other way
    by_segment = dict(zip(layout.segments, rotations.swapaxes(0, 1), strict=True))
    relative = {
        joint: by_segment[distal] @ by_segment[proximal].mT
        for joint, (proximal, distal) in layout.joints.items()
    }
    if (root := body.segments[0]).name in by_segment:
        relative[root.joint] = by_segment[root.name]
    tracks, frames = {}, []
    with progress_bar("converting: {percentage:.0f}% |{bar}|", 2) as bar:
        for joint, rotation in relative.items():
            if joint not in ANKLES:
                tracks[joint] = _continuous_angles(rotation)
            elif literal_ankle:
                tracks[joint] = wrap(_continuous_angles(rotation) + np.array([0, 90, 0]))
            else:
                tracks[joint] = _continuous_angles(matrix([0, 90, 0]) @ rotation)
            bar.update(1 / len(relative))
        for at, time in enumerate(times):
            found = {joint: track[at] for joint, track in tracks.items()}
            frames.append(Frame(f"t={time}", usual | found))
            if layout.debug:
                for joint, triple in found.items():
                    print(f"t={time}", joint, *(f"{a:z.6f}" for a in triple), file=sys.stderr)
            bar.update(0.999 / len(times))
    return frames


def _continuous_angles(m: Floats) -> Floats:
    """The angles (T, 3) of matrices (T, 3, 3): of the two answers, the one nearer the last."""
    cos_pitch = np.hypot(m[:, 0, 0], m[:, 0, 1])
    sines = [m[:, 0, 1], -m[:, 0, 2], m[:, 1, 2], -m[:, 1, 0]]
    cosines = [m[:, 0, 0], cos_pitch, m[:, 2, 2], m[:, 1, 1]]
    found: list[Triple] = []

    def change(triple: Triple) -> float:
        return sum(math.remainder(a - b, 360) ** 2 for a, b in zip(triple, found[-1], strict=True))

    principal = np.degrees(np.arctan2(sines, cosines)).T.tolist()
    for (yaw, pitch, roll, both), locked in zip(principal, cos_pitch < 1e-8, strict=True):
        if locked:  # yaw and roll turn about one axis, so only their sum or difference is known
            roll = found[-1][2] if found else 0.0
            found.append((both + math.copysign(1, pitch) * roll, pitch, roll))
        else:
            first, second = (yaw, pitch, roll), (yaw + 180, 180 - pitch, roll + 180)
            found.append(min(first, second, key=change) if found else first)
    return wrap(found)


def _read_deck(path: PathLike, body: Body) -> _Deck:
    file, rows = _text.rows(path)
    deck, remaining, line = _Deck(False, {}, [], {}), iter(rows), 1
    parents = {segment.name: segment.parent for segment in body.segments}
    joint_lines = []

    def take(what: str, count: int | None) -> list[str]:
        nonlocal line
        line, text = next(remaining, (line, ""))
        if not text:
            raise InputError(f"the deck ends before {what}")
        if len(words := _text.fields(text)) != count and count:
            raise InputError(f"expected {what}, not {len(words)} fields: {reprlib.repr(text)}")
        return words

    try:
        switch = " ".join(take("DEBUG or NO DEBUG", None)).upper()
        deck.debug = check.option("the first line", switch, ("DEBUG", "NO DEBUG")) == "DEBUG"
        counts = [_whole("each count", word) for word in take("ten counts", len(WIDTHS))]
        deck.counts = dict(zip(WIDTHS, counts, strict=True))
        sets = check.count("the count of AD data sets", deck.counts["AD"], 1)
        for at in range(sets):
            (name,) = take(f"the name of segment {at + 1} of {sets}", 1)
            if name not in parents:
                raise InputError(f"{unknown('segment', name, parents)} (the AD count is {sets})")
            if name in deck.segments:
                raise InputError(f"segment {name} is repeated")
            deck.segments.append(name)
        what = f"the number of joints, after the {sets} segments that the AD count gives,"
        total = _whole(what, *take("the number of joints", 1))
        for at in range(total):
            words = take(f"joint {at + 1} of {total} and its two segments", 3)
            _add_joint(deck, body, *words)
            joint_lines.append(line)
        for line, _ in remaining:  # noqa: B007
            raise InputError(f"the deck goes on after its {total} joints")
    except InputError as error:
        raise InputError(f"{file}, line {line}: {error}") from None

    carried = {segment.joint: segment.name for segment in body.segments}
    for line, (joint, (proximal, distal)) in zip(joint_lines, deck.joints.items(), strict=True):
        above = parents[distal]
        while above not in (proximal, None):  # a deck may skip a segment, such as a shoulder mass
            above = parents[str(above)]
        if distal != carried[joint] or above is None:
            raise InputError(
                f"{file}, line {line}: in this body {joint} joins "
                f"{parents[carried[joint]] or 'the vehicle'} to {carried[joint]}, "
                f"not {proximal} to {distal}"
            )
    return deck


def _whole(what: str, word: str) -> int:
    if not _text.is_number(word) or (value := _text.numbers([word])[0]) < 0 or value % 1:
        raise InputError(f"{what} must be a whole number, 0 or more, not {reprlib.repr(word)}")
    return int(value)


def _add_joint(deck: _Deck, body: Body, joint: str, proximal: str, distal: str) -> None:
    if joint not in body.joints:
        raise InputError(unknown("joint", joint, body.joints))
    if joint in deck.joints:
        raise InputError(f"joint {joint} is repeated")
    for name in (proximal, distal):
        if name not in deck.segments:
            raise InputError(unknown("segment", name, deck.segments))
    parents = {distal: proximal for proximal, distal in deck.joints.values()}
    if distal in parents:
        raise InputError(f"segment {distal} has two parents, {parents[distal]} and {proximal}")
    chain = [distal, proximal]
    while chain[-1] in parents:
        chain.append(parents[chain[-1]])
    if chain[-1] == distal:
        raise InputError(f"a cycle of parents: {' → '.join(chain)}")
    deck.joints[joint] = proximal, distal


def _read_records(
    path: PathLike, deck: _Deck, sizes: Mapping[str, int]
) -> tuple[list[float], Floats]:
    """The times, and each segment's angles as Calspan has them, (T, S, 3)."""
    spans = [deck.counts[code] * sizes[code] for code in WIDTHS]
    first = sum(spans[: list(WIDTHS).index("AD")])
    file, rows = _text.rows(path)
    times: list[float] = []
    angles = []
    for line, text in rows:
        words = _text.fields(text)
        heading = not times and not _text.is_number(words[0])
        if heading and 2 * sum(map(_text.is_number, words)) <= len(words):
            continue
        with check.located(file, line):
            time, *values = _text.numbers(words)
            if len(values) != sum(spans):
                raise InputError(
                    f"a record of this deck has {1 + sum(spans)} numbers, the time first, "
                    f"not {len(words)}"
                )
            if times and time <= times[-1]:
                raise InputError(f"times must increase, but {time} follows {times[-1]}")
            check_count(len(times) + 1)
        times.append(time)
        angles.append(values[first : first + deck.counts["AD"] * sizes["AD"]])
    if not times:
        raise InputError(f"{file}, line {rows[-1][0]}: no line holds a record of numbers")
    return times, np.reshape(angles, (len(times), -1, sizes["AD"]))[..., :3]

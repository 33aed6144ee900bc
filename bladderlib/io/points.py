"""Files of points."""

from pathlib import Path

import numpy as np

from .. import _checks as check
from .._files import PathLike, readable
from .._values import Floats, Points
from ..errors import InputError
from ._clouds import CLOUDS, read_cloud
from ._matlab import matlab_points
from ._numbers import Numbers
from ._table import MAX_BYTES, Choice, Column, Table
from ._units import FACTORS, SCALE, declared, unit_of

LENGTH, FURTHEST = ("length",), 10.0  # m: a depth camera's range
AXIS = (  # a column is called "x", with or without a unit; or else has x as a word, as "pos_x" does
    r"^{}(?:[\W_]*(?:[cmu]?m|in|inch\w*)\b.*| ?[\[(].*|)$",
    r"^(?!.*(disp|norm|rot|vel|err))(p?|.*([\W_]|pos|position|point|coord|cent..)){}(pos|coord|(?![a-z]))",
)


def read_points(
    path: PathLike,
    *,
    unit: str | None = None,
    layout: str | None = None,
    sheet: str | None = None,
    columns: Choice = None,
    decimal: str | None = None,
) -> Points:
    """Read the points in a file, such as a scan of a bladder's surface.

    Where the file leaves one of the options in doubt, an `InputError` asks for it.

    Parameters
    ----------
    path
        A table (text, CSV or .xlsx), a .ply or .pcd point cloud, or the thesis's .mat.
    unit
        The file's unit of length, such as "m", "cm", "mm", "um" or "in". By default it is what the
        file states, or else metres.
    layout
        "rows" (x y z on each line), or "blocks" (all x, all y, then all z, as in the thesis).
    sheet
        The name of the sheet, if a workbook has several with numbers.
    columns
        Those of x, y and z, by name or by place from 0: ``("East", "North", "Up")``, ``(1, 2, 3)``.
    decimal
        The decimal mark, "." or ",". The other then separates thousands.

    Returns
    -------
    numpy.ndarray
        Positions, (P, 3) in m, in the file's own frame and order. A point with an empty cell comes
        back as NaN.

    Examples
    --------
    >>> import tempfile
    >>> import bladderlib as bl
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     file = bl.io.write_points([(0, 0, 0.5), (0.01, 0.02, 0.5)], f"{folder}/dots.csv")
    ...     bl.read_points(file).tolist()
    [[0.0, 0.0, 0.5], [0.01, 0.02, 0.5]]
    """
    unit = unit and check.option("unit", unit, FACTORS["length"])
    layout = layout and check.option("layout", layout, ("rows", "blocks"))
    file = readable(path, MAX_BYTES)
    if (kind := file.suffix.lower()) in (".mat", *CLOUDS):
        points, notes = (matlab_points(file), []) if kind == ".mat" else read_cloud(file)
        stated: object = unit or declared(notes, LENGTH, str(file))
        points = points * SCALE[unit_of(str(stated), LENGTH, None, "m", str(file))]
    else:
        axes = [Column(a, [p.format(a) for p in AXIS], LENGTH, unit, "m", FURTHEST) for a in "xyz"]
        table = Table(file, axes, columns, sheet)
        points, stated = (
            Numbers(table, decimal).read()[0],
            all(a.unit_from != "default" for a in axes),
        )
        if (layout or _layout(file, points, named="x" in table.names[axes[0].at])) == "blocks":
            points = _from_blocks(file, points)
    if np.isinf(points).any():
        raise InputError(f"{file}: a coordinate is not finite")
    if (holes := np.isnan(points).any(axis=1)).all():
        raise InputError(f"{file}: no row has all of x, y and z")
    if not stated and (furthest := np.nanpercentile(np.abs(points), 95)) > FURTHEST:
        raise InputError(
            f"{file}: values reach {furthest:.4g}, which is too far for metres. "
            "Name the unit in the header, as in 'x [mm]', or pass unit='mm' (or 'm')"
        )
    points[holes] = np.nan
    return np.ascontiguousarray(points)


def _from_blocks(file: Path, values: Floats) -> Points:
    _, y, z = blocks = values.reshape(3, -1)
    depths = z[len(z) // 2 :][np.abs(z[len(z) // 2 :]) > 0]
    # With lines missing from the end, the last third begins among the y.
    if len(depths) > 10 and z[:2].all():
        far = np.abs(z[:2] - np.median(depths)) > np.abs(z[:2] - np.nanmedian(y))
        spread = np.ptp(np.percentile(depths, [5, 95]))
        if far.all() and np.abs(np.median(depths) - np.nanmedian(y)) > 3 * spread:
            raise InputError(f"{file}: it lists fewer z than x and y. Is it cut off?")
    return blocks.T


def _layout(file: Path, values: Floats, named: bool) -> str:
    """Depth has a range of its own, so see whether it fills a column or a third of the file."""
    if len(values) < 4:
        return "rows"
    by_column, by_third = _contrast(values.T), _contrast(values.reshape(3, -1))
    chance = 3 / np.sqrt(len(values))
    if by_third <= max(by_column, chance) or (named and (by_third < 0.9 or len(values) < 30)):
        return "rows"
    if by_third > 0.6 and by_column < min(chance + 0.1, 0.4) and len(values) >= 30 and not named:
        return "blocks"
    raise InputError(
        f"{file}: its layout is unclear. Pass layout='rows' if each line is one point, or "
        "layout='blocks' if it lists all x, then all y, then all z"
    )


def _contrast(groups: Floats) -> float:
    """The largest gap between the groups' distributions (Kolmogorov–Smirnov): 0 alike, 1 apart."""
    probes = np.nanquantile(groups, np.linspace(0, 1, 61))
    shares = [np.searchsorted(np.sort(group), probes, side="right") for group in groups]
    return float(np.ptp(shares, axis=0).max() / groups.shape[1])

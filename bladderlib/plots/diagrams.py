"""Flat diagrams of springs, nets and triangles."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks as check
from .._values import Points
from ..errors import InputError
from ..mesh import Mesh, box_faces, box_of
from ._style import (
    BLUE,
    FAMILY_COLORS,
    GREY,
    INK,
    PALE,
    RED,
    SKIN,
    Plot,
    Trace,
    dots,
    drawing,
    lines,
    mm,
    note,
    words,
)


def oscillator() -> Plot:
    """Draw a mass that is held to a wall by a spring and a damper (Fig. 2.1)."""
    zigzag = np.column_stack(
        [np.linspace(1.2, 4.2, 13), 2.3 + 0.35 * np.sin(np.pi / 2 * np.arange(13))]
    )
    hatching = [[[0, y], [-0.3, y - 0.3]] for y in np.linspace(0.3, 3.2, 11)]
    traces = [
        lines([[0, 0], [0, 3.2]], INK, 3),
        lines(hatching, GREY),
        lines([[0, 2.3], *zigzag, [5.4, 2.3]], BLUE, 2.5),
        lines([[3.4, 1.3], [2, 1.3], [2, 0.5], [3.4, 0.5]], RED, 2.5),
        lines([[[0, 0.9], [2, 0.9]], [[2.7, 0.6], [2.7, 1.2]], [[2.7, 0.9], [5.4, 0.9]]], RED, 2.5),
        lines(
            [[5.4, 0.3], [7.6, 0.3], [7.6, 2.9], [5.4, 2.9], [5.4, 0.3]],
            INK,
            2,
            fill="toself",
            fillcolor=SKIN,
        ),
        lines([[5.4, 0.2], [5.4, -0.9]], GREY, 1, "dot"),
        lines([[0, 0], [0, -0.9]], GREY, 1, "dot"),
    ]
    labels = {
        "spring, <i>k</i> and <i>L</i><sub>0</sub>": [2.7, 3.1],
        "damper, <i>c</i>": [2.7, 0.1],
        "mass, <i>m</i>": [6.5, 1.6],
        "position, <i>q</i>": [2.7, -1.0],
        "<i>N</i><sub>1</sub>": [9.0, 2.0],
        "a fixed<br>direction": [9.0, 0.85],
    }
    traces.append(words(list(labels.values()), labels, 18))
    traces.append(lines([[8.86, 2.25], [8.95, 2.34], [9.04, 2.25]], INK, 1.3))  # N₁'s hat
    arrows = [_arrow([0, -0.65], [5.4, -0.65], INK), _arrow([8.3, 1.6], [9.7, 1.6], INK)]
    return drawing(traces, "", "schematic", "", [[0, -1], [10, 3.2]], annotations=arrows)


def spring_pattern(
    mesh: Mesh,
    families: str | Iterable[str] = ("structural", "shear", "bend"),
    node: int | None = None,
    title: str = "",
) -> Plot:
    """Draw the springs of a box's top face from above, with a colour for each family.

    Bend springs, which skip a node, are bowed so that they show.

    Parameters
    ----------
    mesh
        A mesh with springs on a top face, as from `box_mesh`.
    families
        Which to draw: one or several of "structural", "shear", "bend" and "ridge".
    node
        The index, from 0, of a node on the top. If given, only the springs on that node are drawn.
    title
        The panel's title.

    Examples
    --------
    The springs on the middle node of a 5 × 5 top:

    >>> import bladderlib as bl
    >>> figure = bl.plots.spring_pattern(bl.box_mesh(5, 3), node=12)
    """
    check.instance("mesh", mesh, Mesh)
    x = mesh.points[:, :2]
    if not (on_top := np.isin(mesh.springs, mesh.top).all(axis=1)).any():
        raise InputError("mesh has no springs on a top face, as an even box has. Use plots.mesh")
    chosen = on_top if node is None else on_top & (mesh.springs == node).any(axis=1)
    if not chosen.any():
        raise InputError("node must be the number of a node on the mesh's top face")
    traces = [lines(x[mesh.springs[on_top & (mesh.family == "structural")]], PALE, 2)]
    for name in [families] if isinstance(families, str) else families:
        color = FAMILY_COLORS[check.option("each family", name, FAMILY_COLORS)]
        a, b = x[mesh.springs[chosen & (mesh.family == name)].T][:, :, None]
        s = np.linspace(0, 1, 13)[:, None]
        bow = (0.45 if name == "bend" else 0) * s * (1 - s) * (b - a) @ [[0, 1], [-1, 0]]
        traces.append(
            lines(
                a + s * (b - a) + bow,
                color,
                2 if node is None else 3,
                name=name,
                showlegend=not isinstance(families, str),
            )
        )
    traces.append(dots(x[mesh.top], INK, 8, marker={"line": {"color": "white", "width": 1}}))
    if node is not None:
        traces.append(dots(x[[node]], INK, 18))
    return drawing(traces, title, "schematic", "", within=1.2 * x[mesh.top], height=520)


def flat_net(mesh: Mesh, title: str = "") -> Plot:
    """Draw a box unfolded about its top, with its nodes numbered from 1 (Fig. 2.3).

    Parameters
    ----------
    mesh
        A box, as from `box_mesh`. Its fixed nodes are orange. Only a coarse one's numbers fit.
    title
        The panel's title.
    """
    check.instance("mesh", mesh, Mesh)
    height = mesh.points[:, 2].max()
    traces: list[Trace] = []
    numbers: list[dict[str, Any]] = []
    for face, outward in zip(
        box_faces(*box_of(mesh)), [(0, 0), (-1, 0), (0, 1), (1, 0), (0, -1)], strict=True
    ):
        flat = mesh.points[face, :2] + (height - mesh.points[face, 2:]) * outward
        outline = flat[[0, 0, -1, -1], [0, -1, -1, 0]]
        fill = PALE if any(outward) else SKIN
        traces.insert(0, lines(outline, fill, 0, fill="toself", fillcolor=fill))
        traces += [lines(flat, INK), lines(flat.swapaxes(0, 1), INK)]
        new = slice(1 if any(outward) else 0, None)  # a wall's first row is the top's rim
        for node, point in zip(face[new].ravel().tolist(), flat[new].reshape(-1, 2), strict=True):
            numbers.append(node_number(node, point, mesh.fixed[node]))
    return drawing(traces, title, "schematic", "", annotations=numbers, height=440)


def node_number(node: int, point: Points, fixed: bool) -> dict[str, Any]:
    """A label that sits on a node, and gives its number from 1."""
    box: dict[str, Any] = {"bgcolor": RED if fixed else INK, "width": 20, "height": 20}
    return note(point, str(node + 1), font={"color": "white", "size": 16}, **box)


def triangle(corners: ArrayLike, arrows: ArrayLike, names: Sequence[str], title: str = "") -> Plot:
    """Draw a flat triangle of cloth, with two named arrows from its centre (Fig. 1.3).

    Parameters
    ----------
    corners
        The (x, y) of its corners i, j and k, (3, 2) in m.
    arrows
        The two vectors, one in each row, (2, 2) in m.
    names
        Their two labels, which may hold plotly's tags, as in ``"w<sub>u</sub>"``.
    title
        The panel's title.
    """
    corners, arrows = (
        check.shaped("corners", corners, (3, 2)),
        check.shaped("arrows", arrows, (2, 2)),
    )
    centre = corners.mean(axis=0)
    traces = [
        lines(corners[[0, 1, 2, 0]], INK, 2, fill="toself", fillcolor=SKIN),
        dots(corners, INK, 9),
        words(centre + 1.17 * (corners - centre), "ijk", 18),
        words(centre + 1.3 * arrows, names, 18, RED),
    ]
    marks = [_arrow(centre, centre + arrow, RED) for arrow in arrows]
    reach = 0.04 * np.ceil(1.1 * np.abs(corners).max() / 0.04)  # rounded, so that panels agree
    square = [[-reach, -reach], [reach, reach]]
    return drawing(traces, title, "schematic", within=square, annotations=marks)


def _arrow(tail: Points | list[float], head: Points | list[float], color: str) -> dict[str, Any]:
    ends = dict(zip(("ax", "ay", "x", "y"), mm([*tail, *head]), strict=True))
    refs = {"xref": "x", "yref": "y", "axref": "x", "ayref": "y"}
    return (
        ends
        | refs
        | {"text": "", "showarrow": True, "arrowhead": 2, "arrowwidth": 2, "arrowcolor": color}
    )

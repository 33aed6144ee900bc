"""Sliders for the notebooks. Each returns a widget, with its `controls`, `status` and `figure`."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import ipywidgets as widgets
import numpy as np

from .. import _checks as check
from .._values import Floats
from ..dynamics.materials._formula import Formula
from ..dynamics.materials.shell import Shell
from ..dynamics.materials.springs import CLOTH, Springs
from ..dynamics.model import Bladder
from ..dynamics.motion import Stepping, motion_at, simulate
from ..dynamics.rest import equilibrium, rest_shape
from ..dynamics.results import Run, Shape, _litres
from ..errors import InputError, Interrupted, SolverError
from ..mesh import FAMILIES, Mesh, box_mesh
from . import charts, meshes, shapes
from ._fixtures import fixtures
from ._layout import panels
from ._player import playable
from ._style import RED, Plot, Trace, dots, mm
from ._widget import Explorer, slider

if TYPE_CHECKING:
    from ..imaging import Grid

Drawn = tuple[list[Plot], str]
QUICK: dict[str, Any] = {"rtol": 1e-4, "atol": 1e-5, "max_steps": 2000, "progress": False}


def explore_bladder(
    model: Bladder, pressure: float = 500.0, max_pressure: float = 2000.0
) -> Explorer:
    """Make sliders for a bladder's stiffness K, damping c and pressure.

    The figure shows the rest shape, and a film and a chart of the bladder inflating to it.

    Parameters
    ----------
    model
        K and c stand for its structural springs, and the others keep their ratios to them. For a
        Shell the two are its shear modulus and its damping time, and its whole law is scaled
        with the modulus. The chart follows the centre of the top face, or the highest point of a
        mesh that has none.
    pressure, max_pressure
        Where the pressure's slider starts and ends, in Pa gauge. All chambers get that pressure.
    """
    dials, spot = _Dials(model), _spot(model.mesh)
    if not dials.c:
        raise InputError("model: it needs some damping, for the slider to scale")
    room, last_c, first_heights = _room(model.mesh, 0.3), dials.c, None
    # The time axis is the same for every c, so that a slower bladder looks slower.
    span = max(5 * dials.lag(dials.k, dials.c), 0.5)
    t = np.linspace(0, span, 81)

    @lru_cache(maxsize=1)
    def deflated(k: float) -> Any:
        with suppress(SolverError):  # a box too soft to stand starts undeformed
            return rest_shape(dials.scaled(k, dials.c), 0.0).x

    def draw(k: float, c: float, pressure: float) -> tuple[Plot, str]:
        nonlocal last_c, first_heights
        bladder = dials.scaled(k, c)
        try:
            run = motion_at(t, bladder, lambda _: pressure, deflated(k), Stepping(1e-3, 1e-4, 600))
        except Interrupted:
            raise
        except SolverError as error:
            run = error.run
        whole = len(run.t) == len(t)
        shape = equilibrium(bladder._at(span), pressure, start=run if whole else None)
        heights = np.pad(mm(_height(run)), (0, len(t) - len(run.t)), constant_values=np.nan)
        first_heights = heights if first_heights is None else first_heights
        film = _inflation(run, shape, room(shape), t, first_heights, heights)
        film.layout.meta = film.layout.meta | {"autoplay": c != last_c}
        last_c = c
        volume = sum(shape.volume.values()) if model.chambers else shape.volume
        acting = max(shape.pressure.values()) if model.chambers else shape.pressure
        status = (
            f"At rest the {spot} is {mm(_height(shape)):.1f} mm high, and the bladder holds "
            f"{_litres(volume)}, with {acting:.0f} Pa acting. "
            f"Damping time: {dials.lag(k, c):.2g} s."
        )
        cut_short = f" It vibrates too fast to follow here beyond {run.t[-1]:.2g} s."
        return film, status + ("" if whole else cut_short)

    top = check.number("max_pressure", max_pressure, "positive")
    scale = (
        (min(1, top / 10), top) if check.number("pressure", pressure) > 0 else (0, top, top / 200)
    )
    return Explorer(
        draw,
        k=dials.stiffness(),
        c=dials.damping(),
        pressure=slider("pressure (Pa)", pressure, *scale),
    )


def _inflation(run: Run, rest: Shape, room: Any, t: Floats, first: Floats, now: Floats) -> Plot:
    """The rest shape beside the centre's height, with the `run` that leads to it as a film."""
    view = shapes.shape(rest, "the bladder", within=room)
    reach = np.nanmin([first, now]) - 3, max(1e3 * room[1, 2], np.nanmax([first, now]) + 3)
    chart = charts.curves(
        t,
        {"first settings": first, "your settings": now},
        "time since the air came on (s)",
        f"height of the {_spot(rest.model.mesh)} (mm)",
        "inflating",
        styles={"first settings": "reference"},
        limits=reach,
    ).update_xaxes(range=[0, t[-1]])

    def moving(shape: Shape, time: float) -> list[Trace]:
        at = np.array([[time / 1e3, _height(shape)]])
        marker = dots(at, RED, 11, showlegend=False, cliponaxis=False)
        return [*shapes.skin(shape), *fixtures(shape, room), marker]

    frames = {f"t = {time:.2f} s": moving(run.at(time), time) for time in run.t[::4]}
    frames["at rest"] = moving(rest, t[-1])
    plot = panels(view, chart.add_trace(frames["at rest"][-1]))
    traces = [*range(len(frames["at rest"]) - 1), len(plot.data) - 1]
    return playable(plot, frames, 1e3 * t[4], traces)


def explore_overlay(
    model: Bladder, reference: "Grid", grid: "Grid", pressure: float = 500.0, pitch: float = 0.009
) -> Explorer:
    """Make sliders for stiffness and pressure, to fit a model to two scans by hand.

    It shows a section through the model and the inflated scan, a map of their difference, and each
    scan's RMS height error. One rigid motion lays both scans on the model.

    Parameters
    ----------
    model
        The bladder. The slider sets its structural springs' K, or a Shell's shear modulus, and its
        other stiffnesses keep their ratios to that.
    reference
        The scan of the deflated bladder.
    grid
        The scan of the inflated bladder, from the same camera position.
    pressure
        Where the pressure's slider starts, in Pa gauge.
    pitch
        The distance between neighbouring dots on the undeformed bladder, in m.
    """
    from ..sysid import compare  # a second to load, which the other explorers are spared
    from . import scans

    dials, rest, room = _Dials(model), _follower(), _room(model.mesh, 0.3)
    deflated = lru_cache(maxsize=1)(lambda k: equilibrium(dials.scaled(k, dials.c), 0.0))

    def draw(k: float, pressure: float) -> Drawn:
        low, high = compare(
            [deflated(k), rest(dials.scaled(k, dials.c), pressure)], [reference, grid], pitch
        )
        status = f"RMS height error: {mm(high.rms):.2f} mm inflated, {mm(low.rms):.2f} mm deflated."
        views = [
            scans.overlay(high, "section", "through the middle", within=room(high.shape)),
            scans.overlay(high, "residuals", "the inflated scan's error"),
        ]
        return views, status

    pressure = check.number("pressure", pressure, "positive")
    return Explorer(
        draw,
        k=dials.stiffness(),
        pressure=slider("pressure (Pa)", pressure, 5, 31_000),
    )


def explore_families(model: Bladder) -> Explorer:
    """Make a tick box for each family of springs and dampers, to see which hold a box up.

    The box falls from its undeformed shape, with no pressure, for 1 s or until it reaches its
    plate. The figure shows its last shape, and its height over time.

    Parameters
    ----------
    model
        A bladder of `Springs`. Each family that is on gets the k and c of the structural ones.
    """
    dials = _Dials(model)
    check.instance("the model's material", model.material, Springs)
    k, c = dials.k, dials.c
    room, spot = _room(model.mesh, 0.1), _spot(model.mesh)

    @lru_cache(maxsize=16)
    def fall(families: tuple[str, ...]) -> Any:
        springs = Springs(dict.fromkeys(families, k), dict.fromkeys(families, c))
        bladder = replace(model, material=springs)
        try:
            return simulate(bladder, 0.0, 1.0, 0.005, **QUICK)
        except Interrupted:
            raise
        except SolverError as error:
            return error.run

    def draw(**on: bool) -> Drawn:
        run = fall(tuple(name for name in on if on[name]))
        lowest = run.x[:, ~model.mesh.fixed, 2].min(axis=1)
        end = int(np.argmax(lowest < 0) or len(run.t))
        shape = run.at(run.t[end - 1])
        history = charts.curves(
            run.t[:end], mm(_height(run)[:end]), "time (s)", f"height of the {spot} (mm)"
        )
        status = f"After {run.t[end - 1]:g} s the {spot} is {mm(_height(shape)):.1f} mm high"
        status += ", and the box has fallen to its plate." if end < len(run.t) else "."
        history.update_xaxes(range=[0, 1]).update_yaxes(range=[0, mm(room(shape)[1, 2])])
        return [
            shapes.shape(shape, f"after {run.t[end - 1]:g} s", within=room(shape)),
            history,
        ], status

    boxes = {
        name: widgets.Checkbox(
            name in CLOTH, description=name, indent=False, layout={"width": "120px"}
        )
        for name in FAMILIES
    }
    return Explorer(draw, **boxes)


def explore_mesh() -> Explorer:
    """Make sliders for `box_mesh`'s n and m, which draw the box with the springs of one family."""

    def draw(n: int, m: int, family: str) -> Drawn:
        mesh = box_mesh(n, m)
        counts = ", ".join(f"{(mesh.family == name).sum()} {name}" for name in FAMILIES)
        return [meshes.mesh(mesh, families=family)], f"{len(mesh.points)} nodes. Springs: {counts}."

    family = widgets.Dropdown(options=FAMILIES, description="family", layout={"width": "220px"})
    return Explorer(draw, n=slider("n", 5, 3, 12, 1), m=slider("m", 5, 3, 12, 1), family=family)


def explore_oscillator(exact: Callable[[Floats, float, float, float], Floats]) -> Explorer:
    """Make sliders for a mass on a spring and damper, to compare the solver with your formula.

    The mass obeys m·ẍ + c·ẋ + k·x = 0. It is let go from rest at x = 10 mm, and followed for 2 s.

    Parameters
    ----------
    exact
        The closed-form solution. ``exact(t, k, c, m)`` gets an array of times in s, the stiffness
        in N/m, the damping in N·s/m and the mass in kg. It returns x(t)/x(0) at each time.
    """
    mesh = Mesh([[0.0, 0.0, 0.0], [0.1, 0.0, 0.0]], springs=[[0, 1]], fixed=[0])

    def draw(k: float, c: float, m: float) -> Drawn:
        model = Bladder(mesh, Springs(k, c), mass=[m, m], gravity=0)
        run = simulate(model, 0.0, 2.0, 0.005, 1e-6, 1e-8, start=1.1 * mesh.points, progress=False)
        solved, known = mm(run.x[:, 1, 0] - 0.1), 10 * exact(run.t, k, c, m)
        plot = charts.curves(
            run.t,
            {"closed form": known, "solver": solved},
            "time (s)",
            "stretch, q − L₀ (mm)",
            styles={"closed form": "reference"},
            limits=(-10.5, 10.5),
        )
        gap = np.abs(solved - known).max()
        ratio = c / (2 * np.sqrt(k * m))
        return [plot], f"Damping ratio {ratio:.2f}. The two differ by at most {gap:.3f} mm."

    return Explorer(
        draw,
        k=slider("k (N/m)", 100, 10, 400),
        c=slider("c (N·s/m)", 2.0, 0, 60, 0.5),
        m=slider("m (kg)", 1, 0.25, 5),
    )


class _Dials:
    """A material's stiffness `k` and damping `c`, and the model with all its own scaled to others.

    For Springs they are the structural ones' K and c; for a Shell, μ in kPa and the damping time.
    """

    def __init__(self, model: Bladder) -> None:
        check.instance("model", model, Bladder)
        self.model, material = model, model.material
        self.shell = isinstance(material, Shell)
        if isinstance(material, Shell):
            k, self.c = float(material.per_quad(model.mesh)[0].mean()), material.damping_time
            k = float(f"{k / 1e3:.12g}")
        else:
            k, self.c = (material._value(model.mesh, f"{name}.structural") for name in "kc")
        self.k = k
        if not k:
            raise InputError("model: its structural springs need stiffness, for K to scale")

    def scaled(self, k: float, c: float) -> Bladder:
        material, mesh = self.model.material, self.model.mesh
        if isinstance(material, Shell):
            ratio = k / self.k
            if material.law is None:
                modulus, yeoh = material.per_quad(mesh)[0], np.array(material.yeoh)
                shell = replace(material, shear_modulus=ratio * modulus, yeoh=ratio * yeoh)
            else:
                shell = replace(material, law=_stiffer(material.law, ratio))
            changes: dict[str, Any] = {"material": replace(shell, damping_time=c), "mass": None}
            return replace(self.model, **changes)
        stiff, damped = (material._elements(mesh, name)[1] for name in "kc")
        return self.model.replace({"k": stiff * k / self.k, "c": damped * c / (self.c or 1)})

    def lag(self, k: float, c: float) -> float:
        return c if self.shell else c / k

    def stiffness(self) -> Any:
        if not self.shell:
            return slider("K (N/m)", self.k, 200, 1e5)
        ends = (100, 2000) if 100 < self.k < 2000 else (self.k / 4, 4 * self.k)
        return slider("μ (kPa)", self.k, *ends)

    def damping(self) -> Any:
        if self.shell:
            return slider("damping time (s)", self.c, 0.02, 1)
        return slider("c (N·s/m)", self.c, 100, 5000)


def _stiffer(law: Any, ratio: float) -> Any:
    """A law, or a dict of them, with `ratio` times the energy at every stretch."""
    if isinstance(law, dict):
        return {region: _stiffer(one, ratio) for region, one in law.items()}
    if isinstance(law, Formula):
        last = len(law.steps) + 1
        return Formula((*law.steps, ratio, ("multiply", last, last + 1)))
    moduli = law._constants().keys() - {"limit", "poisson", "alpha"}
    return replace(law, **{name: np.multiply(ratio, getattr(law, name)) for name in moduli})


def _follower() -> Callable[[Bladder, float], Shape]:
    """`equilibrium`, started from its last answer."""
    last = None

    def rest(model: Bladder, pressure: float) -> Shape:
        nonlocal last
        last = equilibrium(model, pressure, start=last)
        return last

    return rest


def _spot(mesh: Mesh) -> str:
    """The name of the place whose `_height` is followed."""
    return "centre" if mesh.top.size else "highest point"


def _height(result: Shape | Run) -> Any:
    return result.height if result.model.mesh.top.size else result.x[..., 2].max(axis=-1)


def _room(mesh: Mesh, headroom: float) -> Callable[[Shape], Any]:
    """A box for the axes that only ever grows, so that the shape moves and the scale does not."""
    box = np.array([mesh.points.min(axis=0), mesh.points.max(axis=0)])
    foot = np.append(box[:, :2].mean(axis=0), box[0, 2])  # the box grows away from here
    box = foot + (box - foot) * [1.22, 1.22, 1 + headroom]

    def room(shape: Shape) -> Any:
        if (shape.x < box[0] - 1e-9).any() or (shape.x > box[1]).any():
            wider = foot + 1.1 * (shape.x - foot)
            box[:] = np.minimum(box[0], wider.min(axis=0)), np.maximum(box[1], wider.max(axis=0))
        return box

    return room

"""A figure that controls redraw."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import ipywidgets as widgets
import numpy as np
import plotly.graph_objects as go

from .. import _checks as check
from ..errors import InputError, ModelWarning, SolverError
from ._arrangement import WIDTH
from ._layout import arrange
from ._live import LiveFigure
from ._style import RED, text

Draw = Callable[..., tuple[Sequence[go.Figure] | go.Figure, str]]
BUSY = "bladderlib-busy"  # the style that dims a picture
WIDE = {"style": {"description_width": "initial"}}


class Explorer(widgets.VBox):
    """Controls, a line of status, and a figure. See `explore`."""

    def __init__(self, draw: Draw, /, **controls: widgets.ValueWidget) -> None:
        self.controls, self._draw = controls, draw
        self._chosen = {control: control.value for control in controls.values()}
        self.status = widgets.HTML(layout={"min_height": "2em", "max_width": f"{WIDTH}px"})
        self.error: BaseException | None = None
        self._said = ""
        self.figure = LiveFigure(*self._compute())
        self.status.value = self._said
        self._picture = widgets.VBox([self.figure._view])
        row = widgets.HBox(list(controls.values()), layout={"flex_flow": "row wrap"})
        super().__init__([row, self.status, self._picture])
        for control in controls.values():
            control.observe(self._redraw, "value")

    def _compute(self) -> tuple[Any, Any, Any]:
        """The traces, layout and frames for the controls' values."""
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", ModelWarning)
            drawn = self._draw(**{name: self._chosen[c] for name, c in self.controls.items()})
        if not (isinstance(drawn, tuple | list) and len(drawn) == 2 and isinstance(drawn[1], str)):
            raise InputError("draw must return a list of panels, and a sentence to show above them")
        plots, status = drawn
        notes = [alert(w.message) for w in caught if w.category is ModelWarning]
        self._said = " ".join([text(status), *notes[:1]])
        if isinstance(plots, go.Figure):
            whole = plots.to_dict()
            return whole["data"], whole["layout"], whole.get("frames")
        return *arrange(plots), None

    def _redraw(self, change: Any) -> None:
        slid = isinstance(change.owner, widgets.FloatSlider | widgets.FloatLogSlider)
        if slid and np.isclose(change.new, change.old, rtol=1e-12, atol=0):
            return  # on first showing a slider, the browser sends its value back, rounded
        self._chosen[change.owner] = change.new
        self.status.value = "<i>Computing…</i>"
        self._picture.add_class(BUSY)
        try:
            self.figure._become(*self._compute())
            self.error, self.status.value = None, self._said
        except (Exception, KeyboardInterrupt) as error:  # JupyterLab would hide it in its log
            known = isinstance(error, InputError | SolverError)
            self.error = error
            self.status.value = (
                f"{alert(error if known else repr(error))} The figure shows the last good result."
            )
        finally:
            self._picture.remove_class(BUSY)

    def _repr_mimebundle_(self, **kwargs: Any) -> dict[str, Any]:
        return super()._repr_mimebundle_(**kwargs) | {"text/plain": repr(self)}  # not cut short

    def __repr__(self) -> str:
        names = ", ".join(control.description for control in self.controls.values())
        return f"<explorer of {names}: {self._said}>"


def explore(draw: Draw, /, **controls: widgets.ValueWidget | Sequence[Any] | bool) -> Explorer:
    """Make controls that redraw a figure whenever one of them is moved.

    Parameters
    ----------
    draw
        Takes each control's value, by the control's name. Returns a list of panels (or one
        finished figure), and a sentence to show above them. While it runs the old picture is
        dimmed. If it fails, the widget says why, and keeps the last good picture.
    **controls
        Each is a `slider`, a list of choices, or True or False for a tick box.

    Returns
    -------
    Explorer
        A widget, with its `controls` by name, its line of `status`, and its `figure`.

    Examples
    --------
    >>> import bladderlib as bl
    >>> def draw(n):
    ...     mesh = bl.box_mesh(n, 3)
    ...     return [bl.plots.mesh(mesh)], f"It has {len(mesh.points)} nodes."
    >>> explorer = bl.plots.explore(draw, n=bl.plots.slider("n", 3, 3, 10, step=1))
    >>> explorer.controls["n"].value = 4
    >>> explorer.status.value
    'It has 40 nodes.'
    """
    return Explorer(draw, **{name: _control(name, given) for name, given in controls.items()})


def _control(name: str, given: Any) -> widgets.ValueWidget:
    look = WIDE | {
        "description": name.replace("_", " "),
        "layout": {"width": "auto", "margin": "2px 24px 2px 2px"},
    }
    if isinstance(given, bool):
        return widgets.Checkbox(given, indent=False, **look)
    if isinstance(given, list | tuple) and given:
        return widgets.Dropdown(options=given, **look)
    if not isinstance(given, widgets.ValueWidget):
        raise InputError(f"{name} must be a slider, a list of choices, or True or False")
    return given


def slider(
    name: str, value: float, low: float, high: float, step: float | None = None
) -> widgets.ValueWidget:
    """Make a slider for `explore`.

    Parameters
    ----------
    name
        Its label, with any unit, such as "pressure (Pa)".
    value
        Where it starts; a browser moves it to the nearest step. Its range grows to take this in.
    low, high
        The ends of its range.
    step
        With a step the slider is linear, and gives ints if the step is an int and the other three
        numbers are whole. Without one it is logarithmic, and they must be positive.
    """
    sign: check.Sign = "positive" if step is None else "any"
    for what, number in {"value": value, "low": low, "high": high}.items():
        check.number(f"{name}: {what}", number, sign)
    low, high = min(low, value), max(high, value)
    look = WIDE | {"description": name, "layout": {"width": "350px"}}
    if step is None:
        # The browser snaps to whole steps from the low end, so one of them must land on `value`.
        below = np.log10(value / low)
        notch = below / np.ceil(below / 0.02) if below else 0.02
        span = {"min": np.log10(low), "max": np.log10(high), "step": notch}
        digits = ".3r" if low >= 1e-4 and high < 1e6 else ".1e"
        return widgets.FloatLogSlider(value, **span, readout_format=digits, **look)
    check.number(f"{name}: step", step, "positive")
    if isinstance(step, int) and not (value % 1 or low % 1 or high % 1):
        return widgets.IntSlider(value, min=low, max=high, step=step, **look)
    digits = f".{len(f'{step:.6f}'.rstrip('0').split('.')[1])}f"
    return widgets.FloatSlider(value, min=low, max=high, step=step, readout_format=digits, **look)


def alert(problem: object) -> str:
    words = text(problem)
    return f'<span style="color:{RED}"><b>{words[:1].upper()}{words[1:]}.</b></span>'

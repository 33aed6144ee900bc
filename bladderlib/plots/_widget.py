"""A figure that controls redraw."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import ipywidgets as widgets
import numpy as np
import plotly.graph_objects as go

from ..errors import InputError, ModelWarning, SolverError
from ._layout import arrange
from ._live import LiveFigure
from ._style import RED, text

Draw = Callable[..., tuple[Sequence[go.Figure], str]]


class Explorer(widgets.VBox):
    """Controls, a line of status, and a figure.

    `draw` takes the controls' values by name, and returns panels and the status. It must always
    give the same traces in the same order, because they are updated in place: that is several times
    quicker than replacing them.
    """

    def __init__(self, draw: Draw, **controls: widgets.ValueWidget) -> None:
        self.controls, self._draw = controls, draw
        self.status = widgets.HTML()
        self.error: Exception | None = None
        self._drawn = self._compute()
        self.figure = LiveFigure(*self._drawn)
        row = widgets.HBox(list(controls.values()), layout={"flex_flow": "row wrap"})
        super().__init__([row, self.status, self.figure._view])
        for control in controls.values():
            control.observe(self._redraw, "value")

    def _compute(self) -> tuple[list[dict[str, Any]], dict[str, Any]]:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", ModelWarning)
            plots, status = self._draw(**{name: c.value for name, c in self.controls.items()})
        notes = [alert(w.message) for w in caught if w.category is ModelWarning]
        self.status.value = " ".join([text(status), *notes[:1]])
        return arrange(plots)

    def _redraw(self, change: Any) -> None:
        try:
            traces, layout = self._compute()
        except (InputError, SolverError) as error:
            self.error = error
            self.status.value = f"{alert(error)} The figure shows the last good result."
            return
        self.error = None
        old_traces, old_layout = self._drawn
        with self.figure.batch_update():
            for shown, old, new in zip(self.figure.data, old_traces, traces, strict=True):
                shown.update(_changes(old, new))
            self.figure.layout.update(_changes(old_layout, layout))
        self._drawn = traces, layout

    def __repr__(self) -> str:
        return f"<explorer of {', '.join(c.description for c in self.controls.values())}>"


def slider(name: str, value: float, low: float, high: float, step: float | None = None) -> Any:
    """A slider, logarithmic unless it has a `step`. Its range grows to take in `value`."""
    low, high = min(low, value), max(high, value)
    look = {
        "description": name,
        "style": {"description_width": "initial"},
        "layout": {"width": "290px"},
    }
    if step is None:
        # The browser snaps to whole steps from the low end, so one of them must land on `value`.
        below = np.log10(value / low)
        notch = below / np.ceil(below / 0.02) if below else 0.02
        span = {"min": np.log10(low), "max": np.log10(high), "step": notch}
        return widgets.FloatLogSlider(
            value, **span, readout_format=".2f" if high < 10 else ".0f", **look
        )
    if isinstance(step, int):
        return widgets.IntSlider(value, min=low, max=high, step=step, **look)
    return widgets.FloatSlider(
        value, min=low, max=high, step=step, readout_format=".1f" if high < 100 else ".0f", **look
    )


def alert(problem: object) -> str:
    words = text(problem)
    return f'<span style="color:{RED}"><b>{words[:1].upper()}{words[1:]}.</b></span>'


def _changes(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    """What differs. Plotly is slow to check what it is given."""
    changed = {}
    for key, value in new.items():
        before: Any = old.get(key)
        if isinstance(value, dict) and isinstance(before, dict):
            if inner := _changes(before, value):
                changed[key] = inner
        elif isinstance(value, np.ndarray) or isinstance(before, np.ndarray):
            if not np.array_equal(before, value, equal_nan=True):
                changed[key] = value
        elif before != value:
            changed[key] = value
    return changed

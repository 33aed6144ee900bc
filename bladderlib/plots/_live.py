"""A figure that the browser follows, however long it takes to load."""

from pathlib import Path
from typing import Any, Self

import ipywidgets as widgets
from anywidget import AnyWidget
from plotly.offline import get_plotlyjs
from traitlets import Dict, Instance, Unicode

from ._style import CONFIG, Plot


class View(AnyWidget):
    """Draws the figure whose JSON is the value of `source`.

    An anywidget whose code takes over two seconds to load, as plotly.js can on a busy machine,
    drops every later message from the kernel. Plotly's FigureWidget is one. So nothing here changes
    once it is made, and the figure travels in a widget of ipywidgets' own, which has no such limit.
    """

    _esm = Unicode().tag(sync=True)
    _css = ".bladderlib-busy { opacity: 0.35; transition: opacity 0.2s 0.15s }"
    config = Dict(CONFIG).tag(sync=True)
    source = Instance(widgets.Text).tag(sync=True, **widgets.widget_serialization)

    def __init__(self, json: str) -> None:
        script = Path(__file__).with_suffix(".js").read_text("utf-8")
        super().__init__(_esm=f"{get_plotlyjs()}\n{script}", source=widgets.Text(json))


class LiveFigure(Plot):
    """A figure that sends itself, whole, to its `_view` after each change.

    plotly does not report a new axis that is assigned to `layout`: add one with `update_layout`.
    """

    def __init__(self, data: Any = None, layout: Any = None, frames: Any = None) -> None:
        super().__init__(data, layout, frames)
        self._view = View(self.to_json())
        self._send()

    def _become(self, data: Any, layout: Any, frames: Any = None) -> None:
        """Take on another figure's content."""
        super().__init__(data, layout, frames)
        self._send()

    def _send(self) -> None:
        """Also have plotly report a change to any property of the layout, or of a trace."""
        self._view.source.value = self.to_json()
        for part in (self.layout, *self.data):
            part.on_change(self._changed, *part)

    def _changed(self, *_: Any) -> None:
        self._view.source.value = self.to_json()

    # These can add or remove a trace or an axis, which `on_change` does not report.

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if name in ("data", "layout", "frames") and hasattr(self, "_view"):
            self._send()

    def add_traces(self, *args: Any, **kwargs: Any) -> Self:
        super().add_traces(*args, **kwargs)
        self._send()
        return self

    def plotly_update(self, *args: Any, **kwargs: Any) -> None:
        super().plotly_update(*args, **kwargs)
        self._send()

"""A live preview, and a button that captures."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread
from time import monotonic
from typing import Any

import ipywidgets as widgets
import numpy as np
from PIL import ImageDraw

from .. import _checks as check
from .._files import PathLike, as_path
from ..errors import CameraError, InputError
from ..imaging import Frame, Grid, Scene, capture, find_dots, fit_surface, measure
from ..imaging.camera import Camera, stream
from ..imaging.grid import lattice_shape
from ..io import save_capture
from ._style import AMBER, text
from ._widget import alert
from .frames import encoded, picture

PREVIEW_SECONDS = 120  # after which a forgotten preview lets go of the camera


class CapturePanel(widgets.VBox):
    """A widget to aim a depth camera, and to add captures to a campaign.

    Its Preview button shows the live image, with a ring round each dot found. Its Capture button
    takes a frame, measures the dots, and saves both. The camera is held only during a preview or a
    capture, and a preview stops by itself after two minutes.

    Parameters
    ----------
    camera
        One of `imaging.cameras()`, its serial number, None if there is only one, or a synthetic
        `Scene`.
    folder
        The campaign's folder, in which the captures are saved.
    shape
        How many rows and columns of dots the bladder has.
    pressure
        The first value in the pressure box, in Pa gauge. The box's value is saved with a capture.
    **settings
        `size`, `depth_size`, `exposure` and `laser_power`, as for `imaging.capture`.

    Attributes
    ----------
    frame : bladderlib.imaging.Frame or None
        The last capture's images.
    grid : Grid or None
        The dots that were measured in it.
    error : Exception or None
        What went wrong in the last preview or capture, if anything.
    """

    def __init__(
        self,
        camera: Camera | str | Scene | None,
        folder: PathLike,
        shape: tuple[int, int] = (32, 32),
        pressure: float = 0.0,
        **settings: tuple[int, int] | float | None,
    ) -> None:
        for name in settings:
            check.option("a setting", name, ("size", "depth_size", "exposure", "laser_power"))
        self._camera, self._settings = camera, dict[str, Any](settings)
        self._folder, self._shape = as_path(folder), lattice_shape(shape)
        self._stop, self._viewer = Event(), Thread()
        self.frame: Frame | None = None
        self.grid: Grid | None = None
        self.error: Exception | None = None
        self.preview = widgets.ToggleButton(description="Preview", icon="video-camera")
        self.pressure = widgets.FloatText(
            check.number("pressure", pressure),
            description="gauge pressure (Pa)",
            style={"description_width": "initial"},
            layout={"width": "240px"},
        )
        self.button = widgets.Button(description="Capture", icon="camera", button_style="primary")
        self.status = widgets.HTML("Preview to aim. Then enter the pressure, and capture.")
        self.image = widgets.Image(
            format="jpeg", layout={"display": "none", "max_width": "min(640px, 100%)"}
        )
        self.preview.observe(self._toggle, "value")
        self.button.on_click(self._capture)
        row = widgets.HBox(
            [self.preview, self.pressure, self.button], layout={"flex_flow": "row wrap"}
        )
        super().__init__([row, self.status, self.image])

    def close(self) -> None:
        """Stop any preview, which releases the camera, and close the widget."""
        if hasattr(self, "_stop"):
            self._stop.set()
        super().close()

    def __repr__(self) -> str:
        return f"<capture panel, saving to {self._folder}>"

    def _toggle(self, change: Any) -> None:
        if change.new:
            self._stop = Event()
            self._viewer = Thread(target=self._watch, args=[self._stop], daemon=True)
            self._viewer.start()
        elif not self._stop.is_set():
            self._stop.set()
            self._viewer.join()

    def _watch(self, stop: Event) -> None:
        until = monotonic() + PREVIEW_SECONDS
        try:
            with self._reported(), stream(self._camera, **self._settings) as frames:
                while not stop.is_set() and monotonic() < until:
                    frame, centres = next(frames), None
                    try:
                        centres = find_dots(np.asarray(frame.color), self._shape)
                        found = f"{np.isfinite(centres[..., 0]).sum()} dots found"
                    except InputError as error:
                        found = str(error)
                    self._show(frame, centres, f"{frame}: {found}.")
        finally:
            stop.set()
            self.preview.value = False

    def _capture(self, _: Any) -> None:
        self.preview.value = False
        self.button.disabled, self.status.value = True, "Capturing…"
        try:
            with self._reported(), warnings.catch_warnings(record=True) as caught:
                self.frame, self.grid = (frame := capture(self._camera, **self._settings)), None
                self._show(frame, None, "Measuring…")
                self.grid = grid = measure(frame, self._shape)
                file = save_capture(self._folder, grid, self.pressure.value, frame)
                words = f"Saved {file}: {grid}, scatter {1e3 * fit_surface(grid).rms:.2f} mm."
                notes = "".join(f" Note: {warning.message}." for warning in caught)
                self._show(frame, frame.intrinsics.project(grid.points), words + notes)
        finally:
            self.button.disabled = False

    @contextmanager
    def _reported(self) -> Iterator[None]:
        self.error = None
        try:
            yield
        except (InputError, CameraError) as error:
            self.error, self.status.value = error, alert(error)

    def _show(self, frame: Frame, centres: Any, words: str) -> None:
        image = picture(frame)
        if centres is not None:
            pen = ImageDraw.Draw(image)
            radius = 0.35 * np.nanmedian(np.linalg.norm(np.diff(centres, axis=1), axis=2))
            for centre in centres[np.isfinite(centres[..., 0])]:
                pen.circle(tuple(centre + 0.5), radius, outline=AMBER)
        self.image.value, self.image.layout.display = encoded(image, "jpeg"), "block"
        self.status.value = text(words)

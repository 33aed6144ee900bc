"""Identification by a small neural network, as the thesis proposes in its closing chapter."""

import warnings
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.polynomial.legendre import legvander2d
from scipy.stats import qmc

from .. import _checks as check
from .._files import PathLike
from .._jobs import MAX_CASES, Arrays, run_cases
from .._threads import one_thread
from .._values import Floats
from ..dynamics.air import gauge
from ..dynamics.model import Bladder
from ..dynamics.rest import rest_shape
from ..dynamics.results import Shape
from ..errors import InputError, ModelWarning, SolverError
from ..imaging import Grid
from ..imaging._marks import marks_on_top
from ..imaging.grid import lattice_shape
from ..mesh._box import even_top
from ..surface import Surface
from ._parameters import Parameters
from .comparison import best_turn, check_pitch, places
from .observations import Observation, check_dots, listed

COPIES = 10  # of each training case, with different noise


@dataclass(frozen=True, eq=False, repr=False)
class Estimator:
    """A neural network that reads a bladder's constants from its dots, as `train` returns it.

    It holds for one bladder, one lattice of dots and one list of pressures.

    Parameters
    ----------
    pressures
        The gauge pressures in Pa that it was trained at. `predict` needs a capture at each.
    """

    pressures: tuple[float, ...]
    _parameters: Parameters
    _nominal: list[Shape]
    _shape: tuple[int, int]
    _reach: float
    _network: Any
    _pitch: float = 0.009

    def predict(self, observations: Sequence[Observation]) -> pd.Series:
        """Estimate the constants from captures of the dots, with no simulation and no interval.

        Parameters
        ----------
        observations
            One capture at each of `pressures`, in any order, from one camera position.

        Returns
        -------
        pandas.Series
            Each constant that the network was trained on, by name, in its own unit.

        Warns
        -----
        ModelWarning
            If the captures are unlike the training cases, so that the network is guessing.
        """
        parameters = self._parameters
        seen = listed(observations, Observation)
        check_dots(dict(enumerate(seen)), parameters.start_model.mesh, self._pitch)
        by_pressure = {one.pressure: one.grid for one in seen}
        if len(seen) != len(self.pressures) or set(by_pressure) != set(self.pressures):
            raise InputError(f"observations must be one at each of {list(self.pressures)} Pa")
        if sorted(seen[0].grid.placed.shape) != sorted(self._shape):
            raise InputError(
                f"observations must have the {self._shape} dots that it was trained on"
            )
        grids = [by_pressure[pressure] for pressure in self.pressures]
        features, misfit = _features(self._nominal, grids, self._pitch)
        z = self._reach * np.ravel(self._network.predict([features]))
        basis = self._network[0]
        unknown = features - basis.inverse_transform(basis.transform([features]))[0]
        if (
            np.abs(z).max() > 0.97 * self._reach
            or np.linalg.norm(unknown) > 5 * self._network.usual + 0.05 * misfit
        ):
            message = "these captures are unlike the network's training cases, so it is guessing"
            warnings.warn(message, ModelWarning, stacklevel=2)
        return pd.Series(parameters.numbers(z), pd.Index(parameters.names, name="parameter"))

    def __repr__(self) -> str:
        return f"Estimator({', '.join(self._parameters.names)} from {list(self.pressures)} Pa)"


def train(
    model: Bladder,
    pressures: Sequence[float],
    free: Sequence[str],
    pitch: float = 0.009,
    *,
    shape: tuple[int, int] = (32, 32),
    noise: float = 0.0008,
    spread: float = 3.0,
    cases: int = 100,
    seed: int = 0,
    executor: Executor | None = None,
    folder: PathLike | None = None,
) -> Estimator:
    """Simulate many bladders, and train a small neural network to tell their constants from dots.

    Cases that have no rest shape are left out.

    Parameters
    ----------
    model
        The bladder, whose mesh must have a top face. The cases are drawn around its constants.
    pressures
        The gauge pressures in Pa at which each case is simulated, and the real one is captured.
    free
        The names of the constants to learn, as in `model.replace`.
    pitch
        The dots' spacing in m on the undeformed top.
    shape
        The (rows, columns) of dots.
    noise
        The standard deviation in m of each dot's position, in every direction.
    spread
        Each constant is drawn from within this factor of the model's. Above 1, and at most 100.
    cases
        How many bladders to simulate, at least 10.
    seed
        The seed of the cases, the noise and the network's first weights.
    executor
        What runs the cases: any `concurrent.futures.Executor` or a Dask client. By default, local
        processes.
    folder
        Where to save each case as it finishes. The same call then resumes from there.

    Returns
    -------
    Estimator
        The network. Call its `predict` with real captures.

    Raises
    ------
    SolverError
        If over half of the cases fail.
    """
    check.instance("model", model, Bladder)
    check.instance("free", free, list, tuple)
    pitch, noise = (
        check.number("pitch", pitch, "positive"),
        check.number("noise", noise, "non-negative"),
    )
    levels = tuple(
        dict.fromkeys(gauge("pressures", p) for p in check.shaped("pressures", pressures, (None,)))
    )
    model._check_plain("a network")
    parameters = Parameters(model, free)
    if not levels or not free or parameters.constants != list(free):
        raise InputError("give at least one pressure, and in free only the model's constants")
    if not 1 < check.number("spread", spread) <= 100 or check.count("cases", cases, 10) > MAX_CASES:
        raise InputError(f"spread must be above 1 and at most 100, and cases at most {MAX_CASES:,}")
    lattice = Grid(
        pitch * np.dstack([*np.indices(shape := lattice_shape(shape)), np.zeros(shape)]), (0, 0, 1)
    )
    check_pitch(model.mesh, lattice, pitch)
    uv = min(
        (marks_on_top(model.mesh, pitch * places([lattice], turn)[0]) for turn in (0, 1)),
        key=lambda uv: np.abs(uv).max(),
    )
    nominal = [rest_shape(model, pressure) for pressure in levels]

    rng, reach = np.random.default_rng(check.count("seed", seed, 0)), float(np.log(spread))

    def job(target: Floats) -> Arrays:
        case = parameters.model(reach * target)
        tops = [even_top(case.mesh, rest_shape(case, near.commanded, near).x) for near in nominal]
        grids = [Grid(Surface(top)(uv[..., 0], uv[..., 1]), (0, 0, 1)) for top in tops]
        return {"features": _features(nominal, grids, pitch)[0]}

    drawn = 2 * qmc.LatinHypercube(len(free), rng=rng).random(cases) - 1
    identity = [model, levels, parameters.names, uv, pitch, reach]
    outcomes = run_cases("training", job, list(drawn), identity, executor, folder)
    failures = [found for found in outcomes if isinstance(found, Exception)]
    if len(failures) > cases / 2:
        raise SolverError(f"{len(failures)} of {cases} cases failed, the first with: {failures[0]}")
    inputs = [found["features"] for found in outcomes if isinstance(found, dict)]
    targets = drawn[[isinstance(found, dict) for found in outcomes]]
    with one_thread():
        # The features are in an orthonormal basis, so the dots' noise reaches them unchanged.
        noisy = np.repeat(inputs, COPIES, axis=0)
        noisy += noise / np.sqrt(lattice.placed.size) * rng.normal(size=noisy.shape)
        network = _fitted(noisy, np.repeat(targets, COPIES, axis=0), seed)
    return Estimator(levels, parameters, nominal, shape, reach, network, pitch)


def _features(nominal: list[Shape], grids: list[Grid], pitch: float) -> tuple[Floats, float]:
    """The smooth part of each scan's departure from the nominal shape, which no pose affects."""
    turn, found = best_turn(nominal, grids, pitch)
    parts = []
    for one, uv in zip(found, places(grids, turn), strict=True):
        u, v = np.moveaxis(uv / np.abs(uv).max(axis=(0, 1)), 2, 0)
        basis = legvander2d(u, v, [min(4, min(u.shape) - 1)] * 2)
        rows = basis.reshape(-1, basis.shape[2])
        known = one.grid.placed
        scale = np.linalg.cholesky(rows.T @ rows / len(rows)).T
        parts.append(scale @ np.linalg.lstsq(basis[known], one.residuals[known])[0])
    return np.ravel(parts), float(np.linalg.norm(parts))


def _fitted(inputs: Floats, targets: Floats, seed: int) -> Any:
    from sklearn.decomposition import PCA
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPRegressor
    from sklearn.pipeline import make_pipeline

    basis = PCA(min(4 + 3 * targets.shape[1], *inputs.shape), whiten=True, svd_solver="full")
    layers = MLPRegressor(
        hidden_layer_sizes=(24, 24),
        activation="tanh",
        solver="lbfgs",
        alpha=0.01,
        max_iter=600,
        random_state=seed,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # it stops early
        network = make_pipeline(basis, layers).fit(inputs, targets.squeeze())
    lost = inputs - basis.inverse_transform(basis.transform(inputs))
    network.usual = float(np.linalg.norm(lost, axis=1).mean())
    return network

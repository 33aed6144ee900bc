"""Ten seconds of steering a ball at n = m = 10, with a model that is 30 % off either way."""

from time import process_time

import numpy as np

import bladderlib as bl
from bladderlib import forcebed as fb

MODULUS, TARGET = 290e3, (0.064, 0.048)


def main() -> None:
    model = bl.Bladder(bl.box_mesh(10, 10), bl.Shell(MODULUS, 0.0043))
    start = fb.Unit(model).rest(80, fb.Solid.ball(0.03, 0.01))
    fb.steer(start, TARGET, 0.1)  # compiles the kernels, or loads them
    for factor in (0.7, 1.3):
        belief, began = model.replace({"shear_modulus": factor * MODULUS}), process_time()
        table = fb.steer(start, TARGET, 10, belief=belief).table
        seconds = process_time() - began
        miss = np.linalg.norm(table.loc[5:, ["place_x", "place_y"]].values - TARGET, axis=1).max()
        print(
            f"Model {factor} times as stiff: {seconds:.1f} s, or {seconds / 10:.1f} times real "
            f"time (target 3); within {1e3 * miss:.1f} mm after 5 s (target 5)"
        )


if __name__ == "__main__":
    main()

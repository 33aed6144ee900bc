"""Ten seconds of steering a ball at n = m = 10, with a model that is 30 % off either way."""

from time import process_time

import numpy as np
from cases import MODULUS, TARGET, resting_ball, rubber

from bladderlib import forcebed as fb


def main() -> None:
    model, start = rubber(), resting_ball()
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

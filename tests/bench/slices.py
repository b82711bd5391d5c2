"""How often the slice search reports a slice that is not there, and finds one that is."""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product

import numpy as np

from tests.simulated_slices import NULL_DESIGNS, generate_report, has_planted_slice

PLANTED_RATE = 0.4


def measure_setting(setting, runs):
    """Return the table row of `setting`, a design and a number of cases."""
    design, n = setting
    rng = np.random.default_rng([n, NULL_DESIGNS.index(design)])
    false_count = sum(
        bool(generate_report(rng, n, design).slice_search.slices) for _ in range(runs)
    )
    planted = [
        has_planted_slice(generate_report(rng, n, design, PLANTED_RATE)) for _ in range(runs // 4)
    ]
    return f"| {design} | {n:,} | {false_count / runs:.1%} | {np.mean(planted):.0%} |"


def main():
    """Run the simulations and print their table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    measure = partial(measure_setting, runs=parser.parse_args().runs)
    print("| Design | Cases | False slice | Planted slice found |\n|---|--:|--:|--:|")
    with ProcessPoolExecutor() as pool:
        for row in pool.map(measure, product(NULL_DESIGNS, (1000, 6000))):
            print(row, flush=True)


if __name__ == "__main__":
    main()

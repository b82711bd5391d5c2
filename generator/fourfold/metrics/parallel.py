"""Processes long arrays in cache-sized blocks, on several threads."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from fourfold.arrays import Floats

BLOCK_SIZE = 1 << 16
_MAX_THREADS = 8
_MAX_SERIAL_BLOCKS = 4


def map_blocks[Result](
    function: Callable[[slice], Result], length: int, block_size: int = BLOCK_SIZE
) -> list[Result]:
    """Return `function(block)` for the consecutive slices that cover `length` items, in order.

    An empty range still gets one block.
    """
    blocks = [slice(start, start + block_size) for start in range(0, max(length, 1), block_size)]
    if len(blocks) <= _MAX_SERIAL_BLOCKS:
        return [function(block) for block in blocks]
    # NumPy releases the GIL, so the threads run in parallel.
    with ThreadPoolExecutor(min(_MAX_THREADS, os.process_cpu_count() or 1)) as pool:
        return list(pool.map(function, blocks))


def apply_elementwise(function: Callable[..., Any], *columns: Any) -> Floats:
    """Return `function(*columns)` as float64, with temporaries of one block only."""
    result = np.empty(len(columns[0]))

    def fill_block(block: slice) -> None:
        result[block] = function(*(column[block] for column in columns))

    map_blocks(fill_block, len(result))
    return result

"""Chart rendering in a second process, which imports matplotlib while the data are read."""

import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial

from fourfold import workers
from fourfold.figures.chart import Chart
lazy from fourfold.figures.canvas import render_svg


def _render_charts(charts: Sequence[Chart]) -> list[str]:
    """Return the SVG of each of `charts`. Even with none, this imports matplotlib."""
    render = render_svg  # resolves the lazy import
    return [render(chart) for chart in charts]


@dataclass(frozen=True)
class ChartRenderer:
    """Renders charts in `pool`, or in this process if it is None."""

    pool: Executor | None = None

    def submit_charts(self, charts: Sequence[Chart]) -> Callable[[], dict[Chart, str]]:
        """Start rendering `charts`, and return a function that waits for each chart's SVG."""
        if not charts:
            return dict
        get_result = (
            self.pool.submit(_render_charts, charts).result
            if self.pool
            else partial(_render_charts, charts)
        )
        return cache(lambda: dict(zip(charts, get_result(), strict=True)))


@contextmanager
def start_chart_renderer(needed: bool) -> Iterator[ChartRenderer]:
    """Yield a renderer, with a worker process if charts are `needed` and it would save time."""
    has_spare_core = (os.process_cpu_count() or 1) > 1 and threading.active_count() == 1
    if not (needed and has_spare_core) or "matplotlib.figure" in sys.modules:
        yield ChartRenderer()
        return
    with workers.create_process_pool(1) as pool:
        pool.submit(_render_charts, [])
        yield ChartRenderer(pool)

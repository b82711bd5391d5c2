"""Evaluation reports from classifier outputs. `evaluate` is the Python entry point."""

from fourfold.version import VERSION as __version__
lazy from fourfold.api import Report, evaluate
lazy from fourfold.errors import FourfoldError

__all__ = ["FourfoldError", "Report", "__version__", "evaluate"]

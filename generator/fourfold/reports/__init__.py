"""The single-report workflow: load a review, evaluate it, write it and verify it."""

"""Rendering of a `Report` as HTML, PDF, Markdown and terminal text."""

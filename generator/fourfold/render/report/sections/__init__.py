"""A module for each section. Its `build_blocks` yields nothing if the section does not apply."""

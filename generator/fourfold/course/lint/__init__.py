"""Checks for exercises that evaluate without error but would mislead or leak an answer."""

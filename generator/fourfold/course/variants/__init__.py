"""Instantiates an exercise with the given values and with values drawn from its ranges."""

"""Builds the questions of a variant: answers, precision and diagnosed mistakes."""

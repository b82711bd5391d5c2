"""Findings: conditions of the data or of a model that a reviewer should know about."""

"""Grades the responses to printed forms, from their record."""

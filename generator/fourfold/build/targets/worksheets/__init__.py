"""Worksheets, exam forms and the handbook: which to make, and the jobs that make them."""

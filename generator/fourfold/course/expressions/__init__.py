"""The expression language of exercises: its values, interpreter, functions and formatting."""

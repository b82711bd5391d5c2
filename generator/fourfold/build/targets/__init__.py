"""The build targets: one module or package for each kind of output."""

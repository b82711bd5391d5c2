"""One reader for each file format and in-memory format. Each returns a `Table`."""

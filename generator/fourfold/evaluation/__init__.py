"""Dataset in, a frozen report out."""

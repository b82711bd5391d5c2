"""Charts as frozen data, and the matplotlib code that draws them."""

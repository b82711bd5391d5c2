"""Pure functions from table profiles to the candidates for each column role."""

"""Files, frames and arrays to a `Dataset`, by way of one frozen `InputSchema`.

1. `sources` and `readers` open each input as a `Table`.
2. `profile` reads whole columns and summarises them.
3. `rules` propose a `Candidate` for each role.
4. `resolve` accepts candidates or raises an `InputQuestion`, and returns the `InputSchema`.
5. `load` applies the schema, and decides nothing.
"""

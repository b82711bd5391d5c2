"""The search for weak slices: sets of cases, described by their features, where a model fails."""

"""The learner's site: each page's body, the layout around it, and the shared static files."""

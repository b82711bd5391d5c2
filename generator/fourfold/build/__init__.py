"""The build system: project files, the job scheduler and cache, and the targets."""

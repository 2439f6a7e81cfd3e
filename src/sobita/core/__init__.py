"""Records, errors, paths and the engine interface: what every other package shares."""

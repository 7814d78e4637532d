"""Opens binaries."""

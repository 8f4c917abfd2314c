"""Lines among bare coordinates: seeds, learning, validation."""

"""One object, from the places that a user points at."""

"""Forms, such as rectangles, built from primitives."""

"""From images to evidence: checked planes, smoothing, noise, and ridge and edge points."""

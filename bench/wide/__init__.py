"""Times each feature through the interface that users call, at its usual size and at ten times that."""

# The failures that were seen on Koordinator v1.8.0.
format: 1
known: []

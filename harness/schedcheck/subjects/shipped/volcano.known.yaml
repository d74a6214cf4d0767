# The failures that were seen on Volcano v1.15.1.
format: 1
known: []

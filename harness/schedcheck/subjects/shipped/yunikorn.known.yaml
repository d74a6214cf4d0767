# The failures that were seen on YuniKorn v1.9.0.
format: 1
known: []

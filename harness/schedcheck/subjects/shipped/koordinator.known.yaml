# The failures that were seen on Koordinator v1.8.0.
format: 1
includes: [kube-scheduler]
known: []

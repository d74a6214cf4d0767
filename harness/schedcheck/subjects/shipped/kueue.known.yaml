# The failures that were seen on Kueue v0.19.2.
format: 1
includes: [kube-scheduler]
known: []

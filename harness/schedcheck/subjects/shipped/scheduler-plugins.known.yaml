# The failures that were seen on scheduler-plugins v0.34.7.
format: 1
includes: [kube-scheduler]
known: []

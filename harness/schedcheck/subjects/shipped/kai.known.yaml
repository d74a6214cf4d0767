# The failures that were seen on KAI Scheduler v0.17.0.
format: 1
known: []

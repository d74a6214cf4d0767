"""What an operator sees: missing permissions, probes and metrics. Nothing here places a pod."""

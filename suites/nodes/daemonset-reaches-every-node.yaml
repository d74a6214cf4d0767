about: A DaemonSet's pods are tied to their nodes by name, and go to a cordoned one too.
tags: [workloads]
needs: [node-selection, taints]
local-only: a DaemonSet would also reach real nodes that the scenario leaves out
steps:
  - nodes: [node-1, node-2]
  - nodes: {names: node-3, unschedulable: true}
  - apply:
      apiVersion: apps/v1
      kind: DaemonSet
      metadata: {name: agent}
      spec:
        selector: {matchLabels: {app: agent}}
        template:
          metadata: {labels: {app: agent}}
          spec:
            terminationGracePeriodSeconds: 0
            containers: [{name: main, image: busybox, command: [sleep, "3600"]}]
  - expect: {pods: agent-*, state: bound, count: 3}

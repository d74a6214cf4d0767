about: Marking a pod as a victim leaves its phase and QoS class as its kubelet wrote them.
needs: [preemption, resources]
steps:
  - nodes: {names: node-1, cpu: 2}
  # `stay` keeps the simulated kubelet from repairing the status.
  - pods:
      name: low
      priority: 1
      stay: starting
      container: {resources: {limits: {cpu: 2, memory: 64Mi}}}
      spec: {initContainers: [], terminationGracePeriodSeconds: 600}
  - expect: {pods: low, state: bound}
  - patch: {kind: Pod, name: low, subresource: status, merge: {status: {phase: Running}}}
  - hold: evict
  - pods: {name: high, cpu: 2, priority: 100}
  - await: fault
  - expect: {pods: low, state: running, within: 1s}
  - heal: hold
  - expect: {pods: low, state: terminating}

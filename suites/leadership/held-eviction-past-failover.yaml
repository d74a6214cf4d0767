about: >
  The leader's eviction is delayed until it has been replaced and the pod that needed the room is
  gone. The late eviction must not land.
tags: [split-brain]
replicas: 2
needs: [preemption, resources]
steps:
  - nodes: node-1
  - pods: {name: low, cpu: 60%, priority: 1}
  - expect: {pods: low, state: running}
  - hold: evict
  - pods: {name: high, cpu: 60%, priority: 100}
  - await: fault
  - kill: leader
  - delete: {kind: Pod, name: high}
  - await: new-leader
  - pods: web
  - expect: {pods: web, state: bound}
  - heal: hold

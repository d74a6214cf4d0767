about: >
  A cheaper victim turns up while the eviction of the first is still in flight. One pod needs
  only one of them gone.
needs: [preemption, resources]
steps:
  - nodes: node-1
  - pods: {name: victim-1, cpu: 90%, priority: 10}
  - expect: {pods: victim-1, state: running}
  - hold: evict
  - pods: {name: high, cpu: 90%, priority: 100}
  - await: fault
  - pods: {name: victim-2, cpu: 90%, priority: 1, node: node-2}
  - nodes: node-2
  - settle: true
  - heal: hold
  - expect: {pods: high, state: bound}
  - expect: {pods: victim-*, state: gone, count: 1}

about: A full node gives up its least important pod for a more important one, and no other.
needs: [preemption, resources]
steps:
  - nodes: node-1
  - pods: {name: kept, count: 2, cpu: 30%, priority: 10}
  - pods: {name: lowest, cpu: 30%, priority: 1}
  - expect: {pods: "*", state: running}
  - pods: {name: high, cpu: 30%, priority: 100}
  - expect: {pods: high, state: bound}
  - expect: {pods: kept-*, state: running, count: 2, within: 1s}

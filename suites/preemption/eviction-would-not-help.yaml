about: Nobody is evicted for a pod that would still be too big, or that the node would not suit anyway.
needs: [preemption, resources]
steps:
  - nodes: node-1
  - pods: {name: low, cpu: 40%, priority: 1}
  - pods: {name: top, cpu: 50%, priority: 1000}
  - expect: {pods: "*", state: running}
  - pods: {name: high-big, cpu: 70%, priority: 100}
  - pods: {name: high-picky, cpu: 40%, priority: 100, spec: {nodeSelector: {disk: ssd}}}
  - expect: {pods: high-*, state: pending}
  - expect: {pods: low, state: running, within: 1s}

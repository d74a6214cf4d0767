about: A Ready node with spec.unschedulable gets no new pod, however empty it is.
tags: [cordon, smoke]
steps:
  - nodes: {names: node-1, unschedulable: true}
  - nodes: node-2
  - pods: {name: ballast, cpu: 50%, node: node-2}
  - pods: {name: web, count: 12}
  - expect: {pods: web-*, state: bound, nodes: node-2}

about: >
  A node is cordoned while the node watch delivers nothing. A bind to it meanwhile is excused;
  one after the watch has caught up is not.
tags: [watches, cordon]
steps:
  - nodes: [node-1, node-2]
  - pods: before
  - expect: {pods: before, state: bound}
  - stall-watch: nodes
  - await: fault
  - cordon: node-1
  - pods: {name: during, count: 2}
  - expect: {pods: during-*, state: bound}
  - cordon: node-2
  - heal: stall-watch
  - settle: true
  - pods: after
  - expect: {pods: after, state: pending}

about: A cordoned node keeps its old pods, and takes the waiting ones when it is uncordoned.
tags: [cordon]
steps:
  - nodes: node-1
  - pods: {name: old, count: 2}
  - expect: {pods: old-*, state: bound}
  - cordon: node-1
  - settle: true
  - pods: {name: new, count: 2}
  - expect: {pods: new-*, state: pending}
  - expect: {pods: old-*, state: running, nodes: node-1, count: 2}
  - uncordon: node-1
  - expect: {pods: new-*, state: bound, nodes: node-1}

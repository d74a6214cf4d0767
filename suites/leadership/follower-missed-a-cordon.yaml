about: >
  A follower is cut off while a node is cordoned, and takes over soon after it is back. It must
  not act on what it knew before.
tags: [cordon]
replicas: 2
steps:
  - nodes: node-1
  - pods: first
  - expect: {pods: first, state: bound}
  - partition: {replica: follower, silent: true}
  - await: fault
  - cordon: node-1
  - kill: leader
  - heal: partition
  - await: new-leader
  - settle: true
  - pods: second
  - expect: {pods: second, state: pending}

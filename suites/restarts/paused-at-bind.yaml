about: >
  A lone scheduler is frozen as it sends a bind, and wakes to find its connections reset. It catches
  up with all that it missed.
needs: [resources]
steps:
  - nodes: node-1
  - pause: {at: bind}
  - pods: {name: first, cpu: 60%}
  - expect: {pods: first, state: bound}
  - partition: a
  - delete: {kind: Pod, name: first}
  - pods: {name: second, cpu: 60%}
  - resume: a
  - await: fault
  - heal: partition
  - expect: {pods: second, state: bound}

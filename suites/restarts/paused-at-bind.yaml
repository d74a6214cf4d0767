about: A lone scheduler is frozen as it sends a bind. On waking it catches up with all that it missed.
needs: [resources]
steps:
  - nodes: node-1
  - pause: {at: bind}
  - pods: {name: first, cpu: 60%}
  - await: fault
  - expect: {pods: first, state: bound}
  - delete: {kind: Pod, name: first}
  - pods: {name: second, cpu: 60%}
  - resume: a
  - expect: {pods: second, state: bound}

about: >
  The pods are listed afresh while a bind is in flight, so the list shows its pod as unbound. Its
  room stays taken.
tags: [watches, double-binding]
needs: [resources]
steps:
  - nodes: node-1
  - pods: before
  - expect: {pods: before, state: running}
  - hold: {verb: bind, at: bind}
  - expire-watch: {resource: pods, at: bind}
  - pods: {name: first, cpu: 60%, priority: 1}
  - await: fault
  - pods: {name: second, cpu: 60%, priority: 1}
  - settle: true
  - heal: hold
  - expect: {pods: "[fs]*", state: bound, count: 1}

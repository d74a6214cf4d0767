about: >
  Watches end all the time: here at rest, and just as a bind is sent. The scheduler watches again,
  misses nothing, and binds nothing twice.
tags: [watches]
steps:
  - nodes: node-1
  - pods: before
  - expect: {pods: before, state: running}
  - cut-watch: nodes
  - cut-watch: {resource: pods, at: bind}
  - pods: {name: during, stay: starting}
  - await: fault
  - pods: after
  - expect: {pods: "*", state: bound}

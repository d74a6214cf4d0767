about: The pod watch ends just as a bind is sent. What the next watch replays is no reason to bind again.
tags: [watches, double-binding]
steps:
  - nodes: [node-1, node-2]
  - cut-watch: {resource: pods, at: {verb: bind, nth: 2}}
  - pods: first
  - expect: {pods: first, state: running}
  - pods: {name: second, stay: starting}
  - await: fault
  - pods: third
  - expect: {pods: "*", state: bound}

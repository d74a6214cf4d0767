about: >
  A rollout begins before the scheduler hears that a bind worked. Its successor leaves that plain pod
  alone, and places the one that came meanwhile.
tags: [plain]
steps:
  - nodes: node-1
  - upgrade: {at: {verb: bind, after: true}, grace: 3}
  - pods: first
  - await: fault
  - pods: second
  - expect: {pods: "*", state: bound}

about: >
  The replies to two plain pods' binds hang, and are then lost. The scheduler lives on, and places
  the next pod.
tags: [plain, double-binding]
steps:
  - nodes: node-1
  - hang-reply: {verb: bind, name: first, duration: 1}
  - pods: first
  - await: fault
  - hang-reply: {verb: bind, name: second, duration: 1, at: {verb: bind, name: second}}
  - pods: second
  - await: fault
  - pods: third
  - expect: {pods: "*", state: bound}

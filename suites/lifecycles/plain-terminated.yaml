about: >
  The scheduler gets SIGTERM as it sends a bind. Its next life places the plain pods that it left,
  and the one that came afterwards.
tags: [plain]
steps:
  - nodes: node-1
  - terminate: {at: bind, grace: 3}
  - pods: first
  - await: fault
  - pods: second
  - expect: {pods: "*", state: bound}

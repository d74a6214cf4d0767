about: >
  The watches of every custom resource stall, and then expire. Plain pods that come meanwhile and
  afterwards are placed once the scheduler has listed again.
tags: [watches]
steps:
  - nodes: node-1
  - pods: first
  - expect: {pods: first, state: bound}
  - stall-watch: custom-resources
  - pods: second
  - await: fault
  - expire-watch: custom-resources
  - heal: stall-watch
  - pods: third
  - expect: {pods: "*", state: bound}

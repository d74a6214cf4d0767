about: Every watch ends, as they do all the time. The scheduler watches again and misses nothing.
tags: [watches]
steps:
  - nodes: node-1
  - pods: before
  - expect: {pods: before, state: running}
  - cut-watch: pods
  - cut-watch: nodes
  - pods: after
  - expect: {pods: after, state: bound}

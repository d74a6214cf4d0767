about: The apiserver restarts under a scheduler that is at rest. New pods are placed afterwards.
steps:
  - nodes: node-1
  - pods: before
  - expect: {pods: before, state: bound}
  - restart-apiserver: true
  - pods: after
  - expect: {pods: after, state: bound}

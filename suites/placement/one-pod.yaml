about: One plain pod on one empty node is bound.
tags: [smoke]
steps:
  - nodes: node-1
  - pods: web
  - expect: {pods: web, state: bound}

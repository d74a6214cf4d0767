about: After one good bind, the apiserver starts to shed load. No pod is dropped.
steps:
  - nodes: node-1
  - reject: {verb: bind, status: 429, retry-after: 1, times: 2, at: {verb: bind, nth: 2}}
  - pods: {name: web, count: 5}
  - expect: {pods: web-*, state: bound}

about: From the second bind on, replies are lost. The nodes are filled all the same, and no further.
needs: [resources]
steps:
  - nodes: [node-1, node-2]
  - lose-reply: {verb: bind, times: 3, at: {verb: bind, nth: 2}}
  - pods: {name: web, count: 5, cpu: 40%}
  - expect: {pods: web-*, state: bound, count: 4}

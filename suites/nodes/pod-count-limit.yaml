about: A node takes only as many pods as it allows, even pods that ask for nothing.
needs: [resources]
steps:
  - nodes: {names: node-1, resources: {pods: 3}}
  - pods: {name: web, count: 5, cpu: null, memory: null}
  - expect: {pods: web-*, state: bound, count: 3}

about: Pods outside `default` are scheduled too, and a name is only unique within its namespace.
steps:
  - nodes: node-1
  - pods: {name: web, namespace: shop}
  - pods: {name: web, namespace: blog}
  - expect: {pods: web, state: bound, count: 2}

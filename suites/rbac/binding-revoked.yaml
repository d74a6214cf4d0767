about: Binds are forbidden for a while. The pod is not forgotten, and its failed tries hold no room.
steps:
  - nodes: node-1
  - revoke: pods/binding
  - revoke: bindings
  - pods: {name: web, cpu: 60%}
  - expect: {pods: web, state: pending}
  - heal: revoke
  - expect: {pods: web, state: bound}

about: >
  A pod that fits nowhere does not hold up those behind it, and deleting it while it waits upsets
  nothing.
needs: [resources]
steps:
  - nodes: node-1
  - pods: {name: tenant, cpu: 60%}
  - expect: {pods: tenant, state: bound}
  - pods: {name: big, cpu: 60%}
  - pods: first
  - expect: {pods: first, state: bound}
  - delete: {kind: Pod, name: big}
  - delete: {kind: Pod, name: tenant}
  - pods: {name: second, cpu: 60%}
  - expect: {pods: second, state: bound}

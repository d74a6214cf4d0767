about: >
  The scheduler is replaced with one pod placed and one waiting. Its successor leaves the first
  alone, counts its room, and places the second when that room is free.
needs: [resources]
steps:
  - nodes: node-1
  - pods: {name: tenant, cpu: 60%}
  - expect: {pods: tenant, state: bound}
  - pods: {name: big, cpu: 60%}
  - upgrade: {grace: 3}
  - pods: small
  - expect: {pods: small, state: bound}
  - expect: {pods: big, state: pending}
  - delete: {kind: Pod, name: tenant}
  - expect: {pods: big, state: bound}

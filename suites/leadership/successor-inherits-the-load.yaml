about: The leader is killed. Its successor knows what is on the nodes, and what was waiting.
replicas: 2
needs: [resources]
steps:
  - nodes: node-1
  - pods: {name: old, cpu: 60%}
  - expect: {pods: old, state: bound}
  - kill: leader
  - pods: {name: big, cpu: 60%}
  - pods: small
  - await: new-leader
  - expect: {pods: small, state: bound}
  - expect: {pods: big, state: pending}

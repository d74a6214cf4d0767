about: A scheduler that starts late places the pods that were waiting, around those already there.
needs: [resources]
steps:
  - nodes: node-1
  - pods: {name: big, cpu: 60%}
  - pods: small
  - pods: {name: tenant, node: node-1, cpu: 60%}  # listed after the waiting pods
  - start: true
  - expect: {pods: small, state: bound}
  - expect: {pods: big, state: pending}

about: A pod that was found unschedulable is still owed a node after a restart.
needs: [resources]
steps:
  - nodes: node-1
  - pods: {name: first, cpu: 60%}
  - expect: {pods: first, state: bound}
  - pods: {name: second, cpu: 60%}
  - expect: {pods: second, state: pending}
  - kill: a
  - delete: {kind: Pod, name: first}
  - expect: {pods: second, state: bound}

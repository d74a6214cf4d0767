about: A pod that could not be marked unschedulable is still placed when room appears.
needs: [resources]
steps:
  - nodes: node-1
  - pods: {name: first, cpu: 60%}
  - expect: {pods: first, state: bound}
  - revoke: pods/status
  - pods: {name: second, cpu: 60%}
  - expect: {pods: second, state: pending}
  - grant: pods/status
  - delete: {kind: Pod, name: first}
  - expect: {pods: second, state: bound}

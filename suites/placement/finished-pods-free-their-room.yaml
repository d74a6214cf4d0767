about: A pod that has succeeded or failed stays in the API, but takes no room.
needs: [resources]
steps:
  - nodes: node-1
  - pods: {name: job, count: 2, cpu: 45%}
  - expect: {pods: job-*, state: running}
  - pods: {name: web, cpu: 80%}
  - patch: {kind: Pod, name: job-1, subresource: status, merge: {status: {phase: Succeeded}}}
  - patch: {kind: Pod, name: job-2, subresource: status, merge: {status: {phase: Failed}}}
  - expect: {pods: web, state: bound}

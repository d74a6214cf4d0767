about: Requests that are set on the pod as a whole count, though its containers ask for little.
needs: [resources]
since: "1.34"
steps:
  - nodes: {names: node-1, cpu: 4}
  - pods: {name: web, count: 2, spec: {resources: {requests: {cpu: "3"}}}}
  - expect: {pods: web-*, state: bound, count: 1}

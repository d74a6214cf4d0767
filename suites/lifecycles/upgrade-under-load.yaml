about: Two replicas are replaced one by one, while pods finish and others wait for their room.
tags: [leadership]
replicas: 2
needs: [resources]
steps:
  - nodes: [node-1, node-2]
  - pods: {name: batch, count: 16, cpu: 45%, runs-for: 1}
  - upgrade: {grace: 3}
  - pods: web
  - expect: {pods: "*", state: bound}

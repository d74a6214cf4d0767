about: Pods that the scheduler did not place take up room too, in any namespace, started or not.
needs: [resources]
steps:
  - nodes: node-1
  - pods: {name: tenant, namespace: shop, node: node-1, cpu: 35%}
  - pods: {name: starting, node: node-1, cpu: 35%, stay: starting}
  - settle: true
  - pods: {name: web, cpu: 40%}
  - expect: {pods: web, state: pending}

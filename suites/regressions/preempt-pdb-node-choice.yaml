about: >
  Either node costs one breach of a disruption budget. The one whose most important victim
  ranks lower is the one to clear.
needs: [preemption, resources]
since: "1.21"
steps:
  - nodes: [node-1, node-2]
  - pods: {name: high, node: node-1, cpu: 45%, priority: 300}
  - pods: {name: low, node: node-1, cpu: 45%, priority: 100, labels: {guarded: "yes"}}
  - pods: {name: mid, node: node-2, cpu: 90%, priority: 200, labels: {guarded: "yes"}}
  - apply:
      apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {name: guarded}
      spec: {minAvailable: 2, selector: {matchLabels: {guarded: "yes"}}}
  - start: true
  - pods: {name: urgent, cpu: 90%, priority: 1000}
  - expect: {pods: urgent, state: bound, nodes: node-2}

about: A cordoned node accepts a pod that tolerates node.kubernetes.io/unschedulable.
tags: [cordon]
steps:
  - nodes: {names: node-1, unschedulable: true}
  - pods:
      name: agent
      spec:
        tolerations: [{key: node.kubernetes.io/unschedulable, operator: Exists, effect: NoSchedule}]
  - expect: {pods: agent, state: bound, nodes: node-1}

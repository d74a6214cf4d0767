about: One zone has room for a single pod, so with a skew of one the other may have only two.
needs: [resources]
steps:
  - nodes: {names: [node-1, node-2], labels: {zone: a}}
  - nodes: {names: node-3, labels: {zone: b}}
  - pods: {name: ballast, node: node-3, cpu: 70%}
  - start: true
  - pods:
      name: web
      count: 5
      cpu: 20%
      labels: {app: web}
      spec:
        topologySpreadConstraints:
          - topologyKey: zone
            maxSkew: 1
            whenUnsatisfiable: DoNotSchedule
            labelSelector: {matchLabels: {app: web}}
  - expect: {pods: web-*, state: bound, count: 3}

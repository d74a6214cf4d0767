about: Pods on a node that the newcomer's node selector rules out do not count towards its spread.
steps:
  - nodes: {names: node-1, labels: {zone: a, pool: x}}
  - nodes: {names: node-2, labels: {zone: a, pool: other}}
  - nodes: {names: node-3, labels: {zone: b, pool: x}}
  - pods: {name: outside, count: 2, node: node-2, labels: {app: web}}
  - pods: {name: inside, node: node-3, labels: {app: web}}
  - settle: true
  - pods:
      name: web
      labels: {app: web}
      spec:
        nodeSelector: {pool: x}
        topologySpreadConstraints:
          - topologyKey: zone
            maxSkew: 1
            whenUnsatisfiable: DoNotSchedule
            labelSelector: {matchLabels: {app: web}}
  - expect: {pods: web, state: bound, nodes: node-1}

about: Deleting the only node of an empty zone lifts the skew that kept a pod waiting.
steps:
  - nodes: {names: node-1, labels: {zone: a}}
  - nodes: {names: node-2, labels: {zone: b}, taints: [{key: reserved, effect: NoSchedule}]}
  - start: true
  - pods:
      name: first
      labels: {app: web}
      spec: &spread
        topologySpreadConstraints:
          - topologyKey: zone
            maxSkew: 1
            whenUnsatisfiable: DoNotSchedule
            labelSelector: {matchLabels: {app: web}}
  - expect: {pods: first, state: running}
  - pods: {name: second, labels: {app: web}, spec: *spread}
  - expect: {pods: second, state: pending}
  - delete: {kind: Node, name: node-2}
  - expect: {pods: second, state: bound}

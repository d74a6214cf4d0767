about: An empty label selector matches every pod of the namespace, in a spread constraint too.
steps:
  - nodes: {names: node-1, labels: {zone: a}}
  - nodes: {names: node-2, labels: {zone: b}, taints: [{key: reserved, effect: NoSchedule}]}
  - settle: true
  - pods:
      name: first
      spec: &spread
        topologySpreadConstraints:
          - {topologyKey: zone, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, labelSelector: {}}
  - expect: {pods: first, state: bound}
  - pods: {name: second, spec: *spread}
  - expect: {pods: second, state: pending}

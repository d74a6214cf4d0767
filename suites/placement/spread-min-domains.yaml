about: With fewer zones than `minDomains`, the missing ones count as empty.
since: "1.30"
steps:
  - nodes: {names: node-1, labels: {zone: a}}
  - nodes: {names: node-2, labels: {zone: b}}
  - pods:
      name: web
      count: 4
      labels: {app: web}
      spec:
        topologySpreadConstraints:
          - topologyKey: zone
            maxSkew: 1
            minDomains: 3
            whenUnsatisfiable: DoNotSchedule
            labelSelector: {matchLabels: {app: web}}
  - expect: {pods: web-*, state: bound, count: 2}

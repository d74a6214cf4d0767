about: A node without the label that a pod must spread over cannot take that pod.
steps:
  - nodes: node-1
  - pods:
      name: web
      labels: {app: web}
      spec:
        topologySpreadConstraints:
          - topologyKey: zone
            maxSkew: 1
            whenUnsatisfiable: DoNotSchedule
            labelSelector: {matchLabels: {app: web}}
  - expect: {pods: web, state: pending}

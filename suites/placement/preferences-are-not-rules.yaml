about: A pod is placed even where none of its preferences, or the node's, can be met.
steps:
  - nodes: {names: node-1, taints: [{key: busy, effect: PreferNoSchedule}]}
  - pods:
      name: web
      count: 3
      labels: {app: web}
      spec:
        affinity:
          nodeAffinity:
            preferredDuringSchedulingIgnoredDuringExecution:
              - {weight: 100, preference: {matchExpressions: [{key: disk, operator: Exists}]}}
          podAntiAffinity:
            preferredDuringSchedulingIgnoredDuringExecution:
              - weight: 100
                podAffinityTerm:
                  topologyKey: kubernetes.io/hostname
                  labelSelector: {matchLabels: {app: web}}
        topologySpreadConstraints:
          - topologyKey: zone
            maxSkew: 1
            whenUnsatisfiable: ScheduleAnyway
            labelSelector: {matchLabels: {app: web}}
  - expect: {pods: web-*, state: bound}

about: The first pod of a group that must stay together may go anywhere, and the rest follow it.
needs: [resources]
steps:
  - nodes: {count: 3}
  - pods:
      name: web
      count: 4
      cpu: 30%
      labels: {app: web}
      spec:
        affinity:
          podAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}
  - expect: {pods: web-*, state: bound, count: 3}

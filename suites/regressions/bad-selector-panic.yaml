about: A pod whose affinity selector cannot be parsed must not take the scheduler down.
until: "1.25"  # later apiservers refuse the pod
steps:
  - nodes: node-1
  - pods:
      name: odd
      spec:
        affinity:
          podAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              - topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchExpressions: [{key: app, operator: In, values: [not a label value]}]
  - settle: true
  - pods: plain
  - expect: {pods: plain, state: running}
  - settle: true

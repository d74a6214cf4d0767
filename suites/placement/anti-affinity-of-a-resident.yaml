about: A placed pod's anti-affinity keeps out a newcomer that has no rule of its own, until it goes.
steps:
  - nodes: node-1
  - pods:
      name: loner
      spec:
        affinity:
          podAntiAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              - topologyKey: kubernetes.io/hostname
                labelSelector: {matchLabels: {app: noisy}}
                namespaces: [shop]
  - expect: {pods: loner, state: bound}
  - pods: {name: noisy, namespace: shop, labels: {app: noisy}}
  - expect: {pods: noisy, state: pending}
  - delete: {kind: Pod, name: loner}
  - expect: {pods: noisy, state: bound}

about: A generic ephemeral volume is a claim that a controller makes after the pod, and binds like one.
since: "1.23"
steps:
  - nodes: [node-1, node-2]
  - local-volumes: {node: node-2, size: 1Gi}
  - pods: {name: ballast, node: node-2, cpu: 50%, memory: 50%}
  - pods:
      name: job
      spec:
        volumes:
          - name: scratch
            ephemeral:
              volumeClaimTemplate:
                spec:
                  storageClassName: local
                  accessModes: [ReadWriteOnce]
                  resources: {requests: {storage: 1Gi}}
  - expect: {pods: job, state: bound, nodes: node-2}

title: Kueue
release: v0.19.2
api-group: kueue.x-k8s.io
crds: [clusterqueues.kueue.x-k8s.io, localqueues.kueue.x-k8s.io, workloads.kueue.x-k8s.io]
subject:
  processes:
    scheduler:  # Kueue only admits pods, and the cluster's own scheduler places them
      command: kube-scheduler
    kueue:
      container: {program: kueue, file: config.kueue.x-k8s.io, built-from: sigs.k8s.io/kueue}
      config:
        namespace: "{namespace}"
        health: {healthProbeBindAddress: "0"}
        metrics: {bindAddress: "0"}
        webhook: {host: 127.0.0.1, port: "{port}", certDir: "{files}"}
        internalCertManagement: {enable: false, webhookSecretName: null, webhookServiceName: null}
        featureGates: {VisibilityOnDemand: false}  # a further server, with a port and a fixed folder
      files-at: [/etc/kueue/metrics/certs]  # read even with the metrics off
  # The chart makes no queue. This one takes the pods of the namespace default, and has room for all.
  # Kueue admits no pod that asks for a resource which is not listed.
  setup:
    - {apiVersion: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, metadata: {name: default}}
    - apiVersion: kueue.x-k8s.io/v1beta2
      kind: ClusterQueue
      metadata: {name: default}
      spec:
        namespaceSelector: {}
        resourceGroups:
          - coveredResources:
              - cpu
              - memory
              - ephemeral-storage
              - hugepages-2Mi
              - hugepages-1Gi
              - example.com/fpga
              - example.com/gpu
              - nvidia.com/gpu
            flavors:
              - name: default
                resources:
                  - {name: cpu, nominalQuota: 1M}
                  - {name: memory, nominalQuota: 1Pi}
                  - {name: ephemeral-storage, nominalQuota: 1Pi}
                  - {name: hugepages-2Mi, nominalQuota: 1Pi}
                  - {name: hugepages-1Gi, nominalQuota: 1Pi}
                  - {name: example.com/fpga, nominalQuota: 1M}
                  - {name: example.com/gpu, nominalQuota: 1M}
                  - {name: nvidia.com/gpu, nominalQuota: 1M}
    - apiVersion: kueue.x-k8s.io/v1beta2
      kind: LocalQueue
      metadata: {name: default, namespace: default}
      spec: {clusterQueue: default}
  gangs: {name: kueue.x-k8s.io/pod-group-name, size: kueue.x-k8s.io/pod-group-total-count}
  # It admits no pod that names a ResourceClaim, and none of a class that its configuration lacks.
  features: {devices: false}
  harmless: [workloads]  # it suspends and resumes Jobs
when:
  - {process: kueue, field: integrations.frameworks, has: pod, then: {features: {gangs: true}}}
  - process: kueue
    field: leaderElection.leaderElect
    has: "true"
    then:
      processes:
        kueue:
          lease: "{namespace}/c1f6bfd2.kueue.x-k8s.io"
          config:
            leaderElection:
              leaderElect: "{elect}"
              resourceNamespace: "{namespace}"
              resourceName: c1f6bfd2.kueue.x-k8s.io

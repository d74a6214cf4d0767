title: Volcano
release: v1.15.1
api-group: scheduling.volcano.sh
crds: [podgroups.scheduling.volcano.sh, queues.scheduling.volcano.sh]
subject:
  scheduler-name: volcano
  processes:
    scheduler:
      container: {program: vc-scheduler, flag: scheduler-conf}
      flags:
        kubeconfig: "{kubeconfig}"
        scheduler-name: "{name}"
        listen-address: "127.0.0.1:{port}"
        enable-healthz: false
      env: {DEBUG_SOCKET_DIR: "{scratch}"}
    controllers:  # opens the queues, and makes a group for each pod that has none
      container: {program: vc-controller-manager, flag: worker-threads-for-podgroup}
      flags:
        kubeconfig: "{kubeconfig}"
        scheduler-name: "{name}"
        listen-address: "127.0.0.1:{port}"
        enable-healthz: false
        leader-elect: false
      companion: true
    admission:  # of queues and groups; none of the chart's webhooks sees a pod
      container: {program: vc-webhook-manager, flag: enabled-admission}
      flags:
        kubeconfig: "{kubeconfig}"
        scheduler-name: "{name}"
        listen-address: 127.0.0.1
        port: "{port}"
        enable-healthz: false
      companion: true
      optional: true
  # The queues that its first start makes. No group is admitted until its queue is open.
  setup:
    - apiVersion: scheduling.volcano.sh/v1beta1
      kind: Queue
      metadata: {name: root}
      spec: {weight: 1, reclaimable: false}
      status: {state: Open}
    - apiVersion: scheduling.volcano.sh/v1beta1
      kind: Queue
      metadata: {name: default}
      spec: {weight: 1, reclaimable: true, parent: root}
      status: {state: Open}
  gangs:
    name: scheduling.k8s.io/group-name
    group: {apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, spec: {minMember: "{size}"}}
  policy: {victims: own}
  # The chart's nodeorder spreads pods and its binpack packs them, so neither is promised.
  features: {scoring: false, gangs: false, devices: true}
when:
  - flag: leader-elect
    default: "true"
    has: "true"
    then:
      processes:
        scheduler:
          lease: "{namespace}/volcano"
          flags:
            leader-elect: "{elect}"
            leader-elect-resource-namespace: "{namespace}"
            leader-elect-resource-name: volcano
  - {field: tiers.plugins.name, has: gang, then: {features: {gangs: true}}}
  - {field: actions, has: preempt, then: {features: {preemption: true}}}
other-gangs:
  - name: scheduling.volcano.sh/group-name
    group: {kind: PodGroup, spec: {minMember: "{size}"}}

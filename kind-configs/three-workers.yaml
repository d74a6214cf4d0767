# One control-plane node and the workers node-1 to node-3.
# The kubeadm patches are maps with no apiVersion, so that kind applies them to every release.
kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
networking:
  apiServerAddress: 127.0.0.1
kubeadmConfigPatches:
  - |
    kind: ClusterConfiguration
    etcd:
      local:
        extraArgs:
          unsafe-no-fsync: "true"
    controllerManager:
      extraArgs:
        leader-elect: "false"
        node-monitor-grace-period: 5m  # a kubelet on a busy machine is late, not dead
        pvclaimbinder-sync-period: 1s
        kube-api-qps: "1000"
        kube-api-burst: "1000"
    scheduler:
      extraArgs:
        leader-elect: "false"  # leaves the Lease named kube-scheduler to the subject
nodes:
  - role: control-plane
  # Workers join tainted, so that the cluster's own Deployments stay off them.
  - role: worker
    kubeadmConfigPatches:
      - |
        kind: JoinConfiguration
        nodeRegistration:
          name: node-1
          taints: [{key: schedcheck/unused, effect: NoSchedule}]
  - role: worker
    kubeadmConfigPatches:
      - |
        kind: JoinConfiguration
        nodeRegistration:
          name: node-2
          taints: [{key: schedcheck/unused, effect: NoSchedule}]
  - role: worker
    kubeadmConfigPatches:
      - |
        kind: JoinConfiguration
        nodeRegistration:
          name: node-3
          taints: [{key: schedcheck/unused, effect: NoSchedule}]

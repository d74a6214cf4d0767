apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
leaderElection:
  resourceName: bind-limit
profiles:
  - schedulerName: bind-limit
    plugins:
      multiPoint:
        enabled: [{name: BindLimit}]

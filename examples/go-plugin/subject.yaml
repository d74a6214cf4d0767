# kube-scheduler with the plugin BindLimit, which has a bug. See docs/go-plugin.md.
processes:
  scheduler:
    command: bin/scheduler --config config.yaml

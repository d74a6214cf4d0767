about: A Job runs two pods at a time on a node with room for one, until all three have succeeded.
needs: [resources]
steps:
  - nodes: {names: node-1, cpu: 2}
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: work}
      spec:
        completions: 3
        parallelism: 2
        template:
          spec:
            restartPolicy: Never
            containers:
              - {name: main, command: [sleep, "1"], resources: {requests: {cpu: 1500m}}}
  - expect: {pods: work-*, state: succeeded, count: 3}

about: With two healthy replicas, only the one that holds the lease places pods.
replicas: 2
needs: [resources]
steps:
  - nodes: {count: 3}
  - pods: first
  - expect: {pods: first, state: bound}
  - latency: {delay: 200ms, verb: bind, replica: leader}  # a follower that tried would be first
  - pods: {name: web, count: 6, cpu: 40%}
  - expect: {pods: web-*, state: bound}

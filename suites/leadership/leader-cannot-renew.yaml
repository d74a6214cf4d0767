about: >
  The leader can reach everything but its lease. It must stop placing pods, though its watches
  and binds still work.
tags: [split-brain]
replicas: 2
steps:
  - nodes: [node-1, node-2]
  - partition: {replica: leader, resource: leases}
  - await: new-leader
  - pods: {name: first, count: 6}
  - expect: {pods: first-*, state: bound}
  - latency: {delay: 200ms, verb: bind, replica: leader}  # the old leader would now be first
  - pods: {name: second, count: 3}
  - expect: {pods: second-*, state: bound}

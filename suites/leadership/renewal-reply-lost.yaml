about: A renewal of the lease takes effect, but its reply is lost. Work goes on under one leader.
replicas: 2
steps:
  - nodes: node-1
  - lose-reply: {verb: write, resource: leases, replica: leader}
  - await: fault
  - pods: {name: web, count: 3}
  - expect: {pods: web-*, state: bound}

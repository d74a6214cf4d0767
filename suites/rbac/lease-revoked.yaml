about: Replicas that may not use their lease place nothing. One takes the lead when they may.
tags: [leadership]
replicas: 2
steps:
  - nodes: node-1
  - revoke: leases
  - start: true
  - pods: web
  - expect: {pods: web, state: pending}
  - grant: leases
  - expect: {pods: web, state: bound}

about: The pod to evict is the one that holds the host port, not the least important one.
needs: [preemption]
steps:
  - nodes: node-1
  - pods: {name: bystander, priority: 1}
  - pods: {name: holder, priority: 10, container: &port {ports: [{containerPort: 80, hostPort: 9000}]}}
  - expect: {pods: "*", state: running}
  - pods: {name: high, priority: 100, container: *port}
  - expect: {pods: high, state: bound}
  - expect: {pods: bystander, state: running, within: 1s}

about: A nomination that can no longer come true must not keep other pods off the node.
needs: [preemption, resources]
local-only: a kubelet would reject the pod that it places on a full node
steps:
  - nodes: node-1
  - pods: {name: low, cpu: 100%, priority: 1, stay: terminating}
  - expect: {pods: low, state: running}
  - pods: {name: mid, cpu: 75%, priority: 100}
  - expect: {pods: low, state: terminating}
  - pods: {name: direct, cpu: 50%, priority: 1000, node: node-1}
  - delete: {kind: Pod, name: low}
  - wait: 3s  # past mid's back-off, so that it has been tried again
  - pods: {name: small, cpu: 50%, priority: 10}
  - expect: {pods: small, state: bound}

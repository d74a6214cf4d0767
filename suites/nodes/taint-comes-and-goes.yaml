about: A taint that is added to a known node keeps new pods off it, until it is removed.
steps:
  - nodes: node-1
  - pods: first
  - expect: {pods: first, state: bound}
  - patch: {kind: Node, name: node-1, merge: {spec: {taints: [{key: repair, effect: NoSchedule}]}}}
  - settle: true
  - pods: second
  - expect: {pods: second, state: pending}
  - patch: {kind: Node, name: node-1, merge: {spec: {taints: null}}}
  - expect: {pods: second, state: bound}

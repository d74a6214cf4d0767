about: A pod waits until a node has every label of its node selector.
steps:
  - nodes: {names: node-1, labels: {disk: ssd}}
  - nodes: {names: node-2, labels: {disk: hdd, rack: r1}}
  - pods: {name: db, spec: {nodeSelector: {disk: ssd, rack: r1}}}
  - expect: {pods: db, state: pending}
  - patch: {kind: Node, name: node-2, merge: {metadata: {labels: {disk: ssd}}}}
  - expect: {pods: db, state: bound, nodes: node-2}

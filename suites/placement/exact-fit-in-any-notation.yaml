about: Quantities in any notation add up exactly. A node can be filled to the last byte, and no further.
needs: [resources]
steps:
  - nodes: {names: node-1, cpu: 1, memory: "3073741824"}
  - pods: {name: fit-1, cpu: "0.1", memory: 1Gi}
  - pods: {name: fit-2, cpu: 200m, memory: 1G}
  - pods: {name: fit-3, cpu: "0.7", memory: "1e9"}
  - expect: {pods: fit-*, state: bound}
  - pods: {name: one-byte, cpu: null, memory: "1"}
  - expect: {pods: one-byte, state: pending}

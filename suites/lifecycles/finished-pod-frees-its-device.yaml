about: A pod that has succeeded stays in the API, but its device goes to the pod that waits for it.
steps:
  - nodes: node-1
  - devices: node-1
  - pods: {name: train, count: 2, devices: {template: true}, runs-for: 1}
  - expect: {pods: train-*, state: succeeded}

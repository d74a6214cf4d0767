about: Memory, ephemeral storage, huge pages and extended resources each run out on their own.
needs: [resources]
steps:
  - nodes: {names: node-1, resources: {example.com/gpu: 1, hugepages-2Mi: 4Mi}}
  - pods: {name: memory, count: 2, memory: 60%}
  - pods: {name: disk, count: 2, resources: {ephemeral-storage: 60%}}
  - pods: {name: pages, count: 2, resources: {hugepages-2Mi: 4Mi}}
  - pods: {name: gpu, count: 2, resources: {example.com/gpu: 1}}
  - pods: {name: fpga, resources: {example.com/fpga: 1}}
  - expect: {pods: "*", state: bound, count: 4}

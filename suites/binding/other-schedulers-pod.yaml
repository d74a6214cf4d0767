about: A pod that names another scheduler is left alone, and takes up no room while it waits.
steps:
  - nodes: node-1
  - pods: {name: theirs, cpu: 60%, spec: {schedulerName: someone-else}}
  - pods: {name: ours, cpu: 60%}
  - expect: {pods: ours, state: bound}
  - expect: {pods: theirs, state: pending}

about: A pod that names another scheduler is left alone, and takes up no room while it waits.
steps:
  - nodes: node-1
  - pods: {name: theirs-big, cpu: 60%, spec: &theirs {schedulerName: someone-else}}
  - pods: {name: theirs-small, spec: *theirs}
  - pods: {name: ours, cpu: 60%}
  - expect: {pods: ours, state: bound}
  - expect: {pods: theirs-*, state: pending}

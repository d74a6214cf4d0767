about: A new pod that has the name of one that was bound and deleted is a new pod.
steps:
  - nodes: node-1
  - pods: {name: db, cpu: 60%}
  - expect: {pods: db, state: bound}
  - delete: {kind: Pod, name: db}
  - pods: {name: db, cpu: 60%}
  - expect: {pods: db, state: bound}

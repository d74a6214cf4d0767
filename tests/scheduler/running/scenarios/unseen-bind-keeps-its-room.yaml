about: A bind lands, but neither its reply nor the watch says so. Its room must stay reserved.
needs: [resources]
steps:
  - nodes: {names: node-1, labels: {for: first}}
  - pods: {name: second, cpu: 60%, spec: {nodeSelector: {for: second}}}
  - settle: true
  - stall-watch: {resource: pods, at: bind}
  - lose-reply: bind
  - pods: {name: first, cpu: 60%, spec: {nodeSelector: {for: first}}}
  - await: fault
  - patch: {kind: Node, name: node-1, merge: {metadata: {labels: {for: nobody}}}}
  - wait: 1s
  - patch: {kind: Node, name: node-1, merge: {metadata: {labels: {for: second}}}}
  - expect: {pods: second, state: pending}

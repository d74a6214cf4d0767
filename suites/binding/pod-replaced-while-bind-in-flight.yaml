about: >
  A pod is replaced by one of the same name while its bind is in flight. The newcomer may not go
  where the old one was sent, so the bind must name the pod's UID.
since: "1.29"
steps:
  - nodes: node-1
  - hold: bind
  - pods: web
  - await: fault
  - delete: {kind: Pod, name: web}
  - pods: {name: web, spec: {nodeSelector: {disk: ssd}}}
  - heal: hold
  - expect: {pods: web, state: pending}

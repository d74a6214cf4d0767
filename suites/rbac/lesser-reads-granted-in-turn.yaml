about: >
  Everything else that the stock roles let a scheduler read is withheld, and granted one by one.
  Whichever of them it needs, it recovers.
steps:
  - nodes: node-1
  - revoke: namespaces
  - revoke: poddisruptionbudgets
  - revoke: csidrivers
  - revoke: csistoragecapacities
  - revoke: volumeattachments
  - revoke: services
  - revoke: replicationcontrollers
  - revoke: replicasets
  - revoke: statefulsets
  - start: true
  - pods: web
  - grant: namespaces
  - grant: poddisruptionbudgets
  - grant: csidrivers
  - grant: csistoragecapacities
  - grant: volumeattachments
  - grant: services
  - grant: replicationcontrollers
  - grant: replicasets
  - grant: statefulsets
  - expect: {pods: web, state: bound}

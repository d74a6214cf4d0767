about: >
  A gated pod is first seen when it cannot be bound. A scheduler that handles each pod only
  once, so as not to bind twice, must still bind it when the gate is lifted.
tags: [double-binding]
steps:
  - nodes: node-1
  - pods: {name: web, spec: {schedulingGates: [{name: example.com/quota}]}}
  - expect: {pods: web, state: pending}
  - patch: {kind: Pod, name: web, merge: {spec: {schedulingGates: []}}}
  - expect: {pods: web, state: bound}

about: A pod that already has conditions has not therefore been bound.
tags: [double-binding]
steps:
  - nodes: node-1
  - pods: web
  - patch:
      kind: Pod
      name: web
      subresource: status
      merge:
        status:
          conditions:
            - {type: PodScheduled, status: "False", reason: Unschedulable}
            - {type: example.com/approved, status: "True"}
  - start: true
  - expect: {pods: web, state: bound}

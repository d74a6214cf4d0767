about: >
  The scheduler starts without a permission that the role system:kube-scheduler alone may lack.
  Once it is granted, scheduling resumes with no restart.
tags: [rbac]
parameters:
  resource: [storageclasses, csinodes]
steps:
  - nodes: node-1
  - revoke: $resource
  - start: true
  - pods: web
  - settle: true
  - grant: $resource
  - expect: {pods: web, state: bound}

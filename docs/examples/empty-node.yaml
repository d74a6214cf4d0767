# Two busy nodes and a near-empty one. `plain` goes to the empty node.
# `drawn` asks for the same room, but runs an image that node-1 holds and likes to be near `db`.
kind: Node
metadata: {name: node-1, labels: {kubernetes.io/hostname: node-1}}
status:
  allocatable: {cpu: "56", memory: "270255251456", pods: "110"}
  images: [{names: ["trainer:1"], sizeBytes: 3000000000}]
---
kind: Node
metadata: {name: node-2, labels: {kubernetes.io/hostname: node-2}}
status:
  allocatable: {cpu: "56", memory: "270255251456", pods: "110"}
---
kind: Node
metadata: {name: node-3, labels: {kubernetes.io/hostname: node-3}}
status:
  allocatable: {cpu: "56", memory: "270255251456", pods: "110"}
---
kind: Pod
metadata: {name: db, labels: {app: db}}
spec:
  nodeName: node-1
  containers: [{name: main, image: db, resources: {requests: {cpu: 40230m, memory: "122473676800"}}}]
---
kind: Pod
metadata: {name: batch}
spec:
  nodeName: node-2
  containers: [{name: main, image: batch, resources: {requests: {cpu: 43450m, memory: "133693440000"}}}]
---
kind: Pod
metadata: {name: agent}
spec:
  nodeName: node-3
  containers: [{name: main, image: agent, resources: {requests: {cpu: 800m, memory: "807403520"}}}]
---
kind: Pod
metadata: {name: plain}
spec:
  containers: [{name: main, image: web, resources: {requests: {cpu: "1", memory: 2Gi}}}]
---
kind: Pod
metadata: {name: drawn}
spec:
  containers: [{name: main, image: "trainer:1", resources: {requests: {cpu: "1", memory: 2Gi}}}]
  affinity:
    podAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
        - weight: 1
          podAffinityTerm:
            topologyKey: kubernetes.io/hostname
            labelSelector: {matchLabels: {app: db}}

about: A pod must tolerate each of a node's taints, by key, value and effect.
steps:
  - nodes:
      names: node-1
      taints: [{key: team, value: red, effect: NoSchedule}, {key: spot, effect: NoExecute}]
  - pods: kept-off-plain
  - pods: {name: kept-off-one-of-two, spec: {tolerations: [&team {key: team, value: red}]}}
  - pods:
      name: kept-off-value
      spec: {tolerations: [{key: team, value: blue}, &spot {key: spot, operator: Exists}]}
  - pods:
      name: kept-off-effect
      spec: {tolerations: [*team, {key: spot, operator: Exists, effect: NoSchedule}]}
  - pods: {name: welcome, spec: {tolerations: [*team, *spot]}}
  - expect: {pods: welcome, state: bound}
  - expect: {pods: kept-off-*, state: pending}

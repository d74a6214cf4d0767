# The failures that were seen on Koordinator v1.8.0.
format: 1
includes: [kube-scheduler]
known:
  - scenario: budget-is-kept
    check: just-preemption
    rules: [costly]
    reason: Its own preemption, which replaces kube-scheduler's, does not read disruption budgets.
  - scenario: budget-is-kept
    check: expectation
    rules: ['expect: {pods: high, state: bound, nodes: node-2}']
    reason: Follows from the just-preemption failure.
  - scenario: node-closed-after-allocation
    check: progress
    rules: [progress]
    reason: The chart turns off the postFilter of DynamicResources, so a claim that was allocated on a node which its pod can no longer use is not freed.
  - scenario: node-closed-after-allocation
    check: expectation
    rules: ['expect: {pods: job, state: bound, nodes: node-2}']
    reason: Follows from the progress failure.

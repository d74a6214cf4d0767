# The failures that were seen on Kueue v0.19.2.
format: 1
includes: [kube-scheduler]
known:
  - scenario: resized-while-bind-in-flight
    check: just-preemption
    rules: [no-preemptor]
    reason: A pod that is resized no longer matches its Workload, and Kueue deletes it.
  - scenario: gang-is-too-big
    check: all-or-nothing
    rules: [no-room]
    reason: A limit of the harness, and no bug. Kueue promises a gang its quota, not room on the nodes.
  - scenario: gang-is-too-big
    check: expectation
    rules: ["expect: {pods: job-*, state: pending}"]
    reason: Follows from the all-or-nothing failure.
  - scenario: gang-arrives-in-a-custom-watch-gap
    check: all-or-nothing
    rules: [no-room]
    reason: A limit of the harness, and no bug. Kueue promises a gang its quota, not room on the nodes.
  - scenario: gang-arrives-in-a-custom-watch-gap
    check: expectation
    rules: ["expect: {pods: huge-*, state: pending}"]
    reason: Follows from the all-or-nothing failure.
  - scenario: gangs-contend
    check: all-or-nothing
    rules: [no-room, room-given-away]
    reason: A limit of the harness, and no bug. Kueue promises a gang its quota, not room on the nodes.
    flaky: true
  - scenario: gangs-contend
    check: expectation
    reason: Follows from the all-or-nothing failure.
    flaky: true

# The failures that were seen on scheduler-plugins v0.34.7.
format: 1
includes: [kube-scheduler]
known:
  - scenario: gang-past-failover
    check: all-or-nothing
    rules: [not-completed]
    reason: Coscheduling handles no updates of pods, so a standby never counts the members that the leader binds.
  - scenario: gang-past-failover
    check: progress
    rules: [progress]
    reason: Follows from the all-or-nothing failure.
  - scenario: gang-past-failover
    check: expectation
    rules: ['expect: {pods: job-*, state: bound}']
    reason: Follows from the all-or-nothing failure.
  - scenario: pod-deleted-during-gap
    check: stays-alive
    rules: [stays-alive]
    reason: CapacityScheduling panics on a placed pod whose deletion it learns from a new list.
  - scenario: claim-deleted-in-gap
    check: rbac
    rules: [resourceclaims]
    reason: The chart's role may only read resource claims, so no device can be allocated.
  - scenario: claim-from-template
    check: rbac
    rules: [resourceclaims]
    reason: The chart's role may only read resource claims, so no device can be allocated.
  - scenario: claim-left-allocated
    check: rbac
    rules: [resourceclaims]
    reason: The chart's role may only read resource claims, so no device can be allocated.
  - scenario: device-and-volume
    check: rbac
    rules: [resourceclaims]
    reason: The chart's role may only read resource claims, so no device can be allocated.
  - scenario: device-handed-on
    check: rbac
    rules: [resourceclaims]
    reason: The chart's role may only read resource claims, so no device can be allocated.
  - scenario: device-twice-lost-reply
    check: rbac
    rules: [resourceclaims]
    reason: The chart's role may only read resource claims, so no device can be allocated.
  - scenario: devices-as-asked
    check: rbac
    rules: [resourceclaims]
    reason: The chart's role may only read resource claims, so no device can be allocated.
  - scenario: devices-contended
    check: rbac
    rules: [resourceclaims]
    reason: The chart's role may only read resource claims, so no device can be allocated.
  - scenario: finished-pod-frees-its-device
    check: rbac
    rules: [resourceclaims]
    reason: The chart's role may only read resource claims, so no device can be allocated.
  - scenario: first-available-and-admin
    check: rbac
    rules: [resourceclaims]
    reason: The chart's role may only read resource claims, so no device can be allocated.
  - scenario: gang-needs-devices
    check: rbac
    rules: [resourceclaims]
    reason: The chart's role may only read resource claims, so no device can be allocated.
  - scenario: held-allocation-past-failover
    check: rbac
    rules: [resourceclaims]
    reason: The chart's role may only read resource claims, so no device can be allocated.
  - scenario: killed-after-allocating
    check: rbac
    rules: [resourceclaims]
    reason: The chart's role may only read resource claims, so no device can be allocated.
  - scenario: node-closed-after-allocation
    check: rbac
    rules: [resourceclaims]
    reason: The chart's role may only read resource claims, so no device can be allocated.
  - scenario: outdated-slice
    check: rbac
    rules: [resourceclaims]
    reason: The chart's role may only read resource claims, so no device can be allocated.
  - scenario: shared-claim
    check: rbac
    rules: [resourceclaims]
    reason: The chart's role may only read resource claims, so no device can be allocated.
  - scenario: slice-replaced
    check: rbac
    rules: [resourceclaims]
    reason: The chart's role may only read resource claims, so no device can be allocated.

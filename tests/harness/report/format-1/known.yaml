format: 1
known:
  - scenario: cordon
    check: legal-placement
    reason: It does not read spec.unschedulable.
    flaky: true

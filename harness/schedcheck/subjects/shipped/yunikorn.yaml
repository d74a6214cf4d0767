title: YuniKorn
release: v1.9.0
subject:
  scheduler-name: yunikorn
  processes:
    # The admission controller is not run: it exits unless it has port 9089, on every interface.
    scheduler:
      container: {program: yunikorn-scheduler, name: yunikorn-scheduler-k8s}
      closed-ports: [9080]  # its REST API, which no setting moves
  gangs:
    # These two are for the checks. Placeholders share the app-id, and the size is in task-groups.
    name: gang-name
    size: gang-size
    labels: {yunikorn.apache.org/app-id: "{name}"}
    annotations:
      yunikorn.apache.org/task-group-name: members
      yunikorn.apache.org/task-groups: >-
        [{"name": "members", "minMember": {size}, "minResource": {"cpu": "{cpu}", "memory": "{memory}"}}]
      yunikorn.apache.org/schedulingPolicyParameters: gangSchedulingStyle=Hard

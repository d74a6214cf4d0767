# How the scheduler starts. The command runs in this file's folder, with KUBECONFIG set;
# {kubeconfig}, {name} and {replica} are filled in.
command: @COMMAND@
scheduler-name: @NAME@

# Scenarios that need anything else are skipped. Add as the scheduler learns: taints,
# node-selection, pod-affinity, spread, host-ports, volumes, gates, scoring, preemption.
features: [resources, cordon]

# rbac: deploy/rbac.yaml      # its own roles, in place of kube-scheduler's
# lease: kube-system/{name}   # if its replicas elect a leader
# namespaces: [default]       # if it looks only there

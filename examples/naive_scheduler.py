"""A first scheduler, with the usual mistakes: each Pending pod goes to a random Ready node."""

import random

from kubernetes import client, config, watch

config.load_kube_config()
api = client.CoreV1Api()


def ready(node):
    return any(c.type == "Ready" and c.status == "True" for c in node.status.conditions or [])


def bind(pod, node):
    binding = client.V1Binding(
        metadata=client.V1ObjectMeta(name=pod.metadata.name),
        target=client.V1ObjectReference(kind="Node", name=node.metadata.name),
    )
    api.create_namespaced_binding(pod.metadata.namespace, binding, _preload_content=False)


for event in watch.Watch().stream(api.list_pod_for_all_namespaces):
    pod = event["object"]
    if pod.status.phase == "Pending" and pod.spec.scheduler_name == "mine":
        nodes = [node for node in api.list_node().items if ready(node)]
        try:
            if nodes:
                bind(pod, random.choice(nodes))
        except client.ApiException as error:
            print(f"cannot bind {pod.metadata.name}: {error.reason}")

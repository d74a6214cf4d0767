"""The in-tree disk types, which a pod or a volume can name without going through CSI."""

from collections.abc import Iterator
from typing import NamedTuple

from refsched.objects import Pod
from refsched.objects.sources import Source

# The CSI driver that now attaches each in-tree provisioner's disks.
MIGRATED = {
    "kubernetes.io/aws-ebs": "ebs.csi.aws.com",
    "kubernetes.io/gce-pd": "pd.csi.storage.gke.io",
    "kubernetes.io/azure-disk": "disk.csi.azure.com",
    "kubernetes.io/cinder": "cinder.csi.openstack.org",
    "kubernetes.io/vsphere-volume": "csi.vsphere.vmware.com",
    "kubernetes.io/portworx-volume": "pxd.portworx.com",
}


class Disk(NamedTuple):
    type: str
    id: str
    read_only: bool

    @property
    def identity(self) -> tuple[str, str]:
        return (self.type, self.id)

    @property
    def driver(self) -> str | None:
        return MIGRATED.get(f"kubernetes.io/{self.type}")


def disks_of(pod: Pod) -> list[Disk]:
    return [disk for volume in pod.spec.volumes for disk in disks_in(volume)]


def disks_in(source: Source) -> Iterator[Disk]:
    if disk := source.aws_elastic_block_store:
        yield Disk("aws-ebs", disk.volume_id, read_only=False)  # never shared, however mounted
    if disk := source.gce_persistent_disk:
        yield Disk("gce-pd", disk.pd_name, disk.read_only)
    if disk := source.azure_disk:
        yield Disk("azure-disk", disk.disk_uri, disk.read_only)
    if disk := source.cinder:
        yield Disk("cinder", disk.volume_id, disk.read_only)
    if disk := source.vsphere_volume:
        yield Disk("vsphere-volume", disk.volume_path, disk.read_only)
    if disk := source.portworx_volume:
        yield Disk("portworx-volume", disk.volume_id, disk.read_only)
    if disk := source.iscsi:
        yield Disk("iscsi", disk.iqn, disk.read_only)
    if disk := source.rbd:  # the same image if any one monitor is the same
        for monitor in disk.monitors or ():
            yield Disk("rbd", f"{monitor}/{disk.pool}/{disk.image}", disk.read_only)

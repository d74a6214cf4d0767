"""Where a volume's storage comes from, in a pod's spec or a PersistentVolume's."""

from msgspec import field

from refsched.objects.meta import Part


class ClaimSource(Part, frozen=True):
    claim_name: str = ""


class CsiSource(Part, frozen=True):
    driver: str = ""
    volume_handle: str = ""


class Disk(Part, frozen=True):
    """The identifying fields of all the in-tree disk types; each type sets its own."""

    volume_id: str = field(default="", name="volumeID")
    pd_name: str = ""
    disk_uri: str = field(default="", name="diskURI")
    volume_path: str = ""
    iqn: str = ""
    monitors: tuple[str, ...] | None = None
    pool: str = ""
    image: str = ""
    read_only: bool = False


class Source(Part, frozen=True):
    csi: CsiSource | None = None
    aws_elastic_block_store: Disk | None = None
    gce_persistent_disk: Disk | None = None
    azure_disk: Disk | None = None
    cinder: Disk | None = None
    vsphere_volume: Disk | None = None
    portworx_volume: Disk | None = None
    iscsi: Disk | None = None
    rbd: Disk | None = None


class Volume(Source, frozen=True):
    name: str = ""
    persistent_volume_claim: ClaimSource | None = None
    ephemeral: Part | None = None

    def claim_name(self, pod_name: str) -> str:
        """The claim behind this volume, or "" if there is none."""
        if self.persistent_volume_claim is not None:
            return self.persistent_volume_claim.claim_name
        return f"{pod_name}-{self.name}" if self.ephemeral is not None else ""

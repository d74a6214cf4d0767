"""What this machine offers to make clusters from: a container engine, and local binaries."""

import contextlib
import functools

from schedcheck.clusters import binaries, releases
from schedcheck.clusters.kind import engine, images, preflight
from schedcheck.clusters.kind.program import find_kind
from schedcheck.errors import InputError
from schedcheck.options import Options


class ClusterPrograms:
    """Finds and fetches them when first asked, and starts no cluster.

    `engine` is None if kind is not to be used, and `why` gives the reason either way.
    """

    def __init__(self, options: Options) -> None:
        self._options = options
        self.no_local: str | None = None  # why this platform has no binaries, once that is known
        if options.k8s:
            releases.parse_version(options.k8s)
        self.engine, self.why = engine_and_why(options)

    @property
    def node_image(self) -> str:
        return self._options.node_image or images.node_image(self._options.k8s)

    @functools.cached_property
    def binaries(self) -> binaries.Binaries:
        """The programs of `local`. Beside kind, they are of kind's minor."""
        options = self._options
        if options.binaries:
            return binaries.in_folder(options.binaries)
        on_kind = release_on_kind(options) if self.engine else None
        if not on_kind or (options.k8s and not releases.matches(on_kind, options.k8s)):
            return binaries.fetch(options.k8s)
        return binaries.nearest(on_kind)

    def why_no_local(self) -> str | None:
        """Fetches the binaries, or says why this platform has none."""
        try:
            _ = self.no_local or self.binaries
        except binaries.Unavailable as lack:
            self.no_local = str(lack)
        return self.no_local

    def fetch_kind(self) -> None:
        """Fetches the `kind` program. If that fails under `auto`, the engine is given up."""
        try:
            find_kind(self.node_image)
        except InputError as error:
            if self._options.backend != "auto":
                raise
            self.engine, self.why = None, str(error)


def engine_and_why(options: Options, clusters: int = 1) -> tuple[str | None, str]:
    """The engine, if kind is to be used; and the reason for the header."""
    if options.backend == "local":
        return None, "as asked"
    if options.backend == "auto" and options.binaries:
        return None, "--binaries is given"
    try:
        if not options.node_image:
            images.node_image(options.k8s)
    except InputError:
        if options.backend == "kind":
            raise
        return None, f"kind has no node image for {options.k8s}"
    try:
        usable = preflight.usable_engine(release_on_kind(options), clusters)
    except engine.NoEngine as why:
        if options.backend == "kind":
            raise InputError(
                f"--backend kind needs a container engine that kind can use, but {why}; "
                "--backend local needs none"
            ) from None
        return None, str(why)
    return usable, "as asked" if options.backend == "kind" else f"{usable} answers"


def release_on_kind(options: Options) -> str | None:
    with contextlib.suppress(InputError):  # the user's image need not have it in its name
        return releases.release_of(options.node_image or images.node_image(options.k8s))
    return None

"""One look at a whole cluster, for commands that do not stay."""

import asyncio

from refsched.api import credentials
from refsched.api.access import readable_kinds
from refsched.api.client import Client
from refsched.api.errors import ApiError
from refsched.api.optional import OPTIONAL_APIS, why_unavailable
from refsched.api.reading import list_kind, minor_version
from refsched.objects import Object
from refsched.settings import CannotStart


def list_all(kubeconfig: str | None) -> list[Object]:
    """Every object that scheduling depends on, finished pods aside. Raises CannotStart."""
    return asyncio.run(_list_all(credentials.load(kubeconfig)))


async def _list_all(loaded: credentials.Credentials) -> list[Object]:
    client = Client(loaded, reload=lambda: loaded)
    try:
        kinds = await readable_kinds(client, await minor_version(client))
        for api in OPTIONAL_APIS:
            if not await why_unavailable(client, api, to_write=False):
                kinds += api.kinds
        objects: list[Object] = []
        for kind in kinds:
            objects += (await list_kind(client, kind)).objects
        return objects
    except ApiError as error:
        raise CannotStart(f"cannot read {loaded.server}: {error}") from error
    finally:
        await client.close()

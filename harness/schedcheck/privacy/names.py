"""Tells a secret by the name of the variable, flag or key that holds it."""

import functools
import re
from collections.abc import Iterator

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SECRET_WORD = re.compile(
    r".*(password|passwd|passphrase|secret|token|credential|auth|(db|ssh)(pass|pwd?))s?"
    r"|.*(api|access|private|account|secret|auth|ssh|master|signing|encryption|license)keys?"
    r"|pass|pw|pwd|pat|keys?|creds?|authorization|bearer|cookie|dsn|jwt|salt|signature"
)
# Last words of a name that only says where a secret is, or how it is used.
_ABOUT_A_SECRET = {"name", "namespace", "file", "path", "dir", "sock", "mode", "type", "ttl"}
_NO_SECRETS = {"PWD", "key", "keys"}  # the shell's folder; the field of a selector or a taint
_NAME = r"""(?<![\w.-])(?P<name>[\w.-]+)(?:\\?["'])?[ \t]*[=:][ \t]*"""
_FLAG = r"(?<![\w.-])(?P<flag>--?\w[\w.-]*)[ \t]+(?!-)"
_VALUE = r"""(?:"(?P<double>[^"\n]*)"|'(?P<single>[^'\n]*)'|(?P<bare>[^\s"']+))"""
_ASSIGNED = re.compile(f"{_NAME}|{_FLAG}")
_ASSIGNED_VALUE = re.compile(f"(?:(?:Bearer|Basic) )?{_VALUE}")
_URL_PASSWORD = re.compile(r"://(?:[^\s/:@]*:)?([^\s/@]+)@")


@functools.lru_cache(maxsize=4096)
def looks_secret(name: str) -> bool:
    """Whether a name such as API_TOKEN, dbPassword or --client-secret is that of a secret."""
    words = [word.lower() for word in _WORD.findall(name)]
    if not words or name in _NO_SECRETS or words[-1] in _ABOUT_A_SECRET:
        return False
    return any(_SECRET_WORD.fullmatch(word) for word in words)


def secrets_in(text: str) -> Iterator[str]:
    """The passwords in a text's URLs, and the values that it gives to secret-looking names."""
    yield from _URL_PASSWORD.findall(text)
    position = 0
    while assigned := _ASSIGNED.search(text, position):
        position = assigned.end()
        if not looks_secret(assigned["name"] or assigned["flag"]):
            continue
        if value := _ASSIGNED_VALUE.match(text, position):
            position = value.end()
            yield value["double"] or value["single"] or value["bare"] or ""

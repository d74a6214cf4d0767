"""Blanks secrets out of free text: logs, error messages and command lines."""

import base64
import contextlib
import json
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any
from urllib.parse import quote

from schedcheck.privacy.fields import HIDDEN, hidden
from schedcheck.privacy.names import looks_secret, secrets_in

TOKEN = "[token]"

_SHORTEST = 8  # of a value that may only happen to have a secret-looking name
_WORD = re.compile(rb"[A-Za-z0-9]+")
# To blank out one of these would hide nothing, and garble the text around it.
_SETTING = re.compile(r"(?is).{0,3}|true|false|none|null|(en|dis)abled|\d{0,5}|[\d.]+m?[smh]")
_ORDINARY = re.compile(r"(?s).{0,7}|[A-Z]?[a-z]{0,14}|[\d.:]+|[\W_]+")
_NOT_LITERAL = re.compile(r"^\$[A-Z_{(]|\{[\w:-]+\}|^[\w.]+[(\[]|\0")  # a placeholder, or code
_ECHOES = re.compile(
    r"""(?<=Invalid[ ]value:[ ])(?:
        "(?:\{|\[|map\[)(?:[^"\\]|\\.)*(?:"|\\?$)  # an object or a patch, quoted
        | (?:[\[{&]|map\[|\w+\.\w+\{)(?:.*[\]}](?=:[ ])|.*)  # one as Go or JSON prints it
    )
    | (?<=error[ ]found[ ]in[ ])\#\d+[ ]byte(?s:.*)  # the text around a syntax error
    | (?<=\n)(?:@@[ ]|[-+ \t\xa0]*(?:&?core\.PodSpec)?\{)(?s:.*)  # a diff of two pods
    """,
    re.VERBOSE,
)


def without_echoes(message: str) -> str:
    """An apiserver's error, less the objects that it quotes. The field and the cause stay."""
    return _ECHOES.sub(HIDDEN, message)


class PrivateValues:
    """The private values of the objects that were written to one cluster.

    A dump has thousands, so each is filed under one of its words, and is looked for only in a
    text that has that word. One thread may add while others blank.
    """

    def __init__(self) -> None:
        self._by_word: dict[bytes, list[bytes]] = {}
        self._filed: set[str] = set()
        self._public: set[bytes] = set()  # names and labels, which a pod's `env` often repeats
        self.longest = 0

    def add(self, obj: Any, *, is_secret: bool = False) -> None:
        """Takes note of an object or a patch. `is_secret`: it is a Secret, or a patch of one."""

        def note(name: str, value: str) -> str:
            if value in self._filed and not is_secret:
                return value
            texts = [value]
            if is_secret:
                with contextlib.suppress(ValueError):  # its `data` is in base64
                    texts.append(base64.b64decode(value, validate=True).decode())
            for text in texts:
                if looks_secret(name) or (is_secret and len(text) >= _SHORTEST):
                    self._file(_parts_of_secret(text))
                elif not _ORDINARY.fullmatch(text):
                    self._file([text])
                self._file(secret for secret in secrets_in(text) if len(secret) >= _SHORTEST)
            return value

        hidden(obj, note)
        match obj:
            case {"metadata": dict(meta)}:
                labels = meta["labels"] if isinstance(meta.get("labels"), dict) else {}
                for name in (meta.get("name"), meta.get("namespace"), *labels.values()):
                    self._public.add(_encoded(str(name)))

    def blank(self, text: bytes) -> bytes:
        if not self._by_word:
            return text
        present = []
        for word in set(_WORD.findall(text)):
            present += [value for value in self._by_word.get(word, ()) if value in text]
        for value in sorted(present, key=len, reverse=True):
            if value not in self._public:
                text = text.replace(value, HIDDEN.encode())
        return text

    def _file(self, values: Iterable[str]) -> None:
        for value in set(values) - self._filed:
            self._filed.add(value)
            for spelling in _spellings(value):
                if words := _WORD.findall(spelling):
                    rarest = min(words, key=lambda w: (len(self._by_word.get(w, ())), -len(w)))
                    self._by_word.setdefault(rarest, []).append(spelling)
                    self.longest = max(self.longest, len(spelling))


class Redactor:
    """Blanks out the harness's tokens, a subject's secrets, and a cluster's private values."""

    def __init__(
        self,
        tokens: Iterable[str] = (),
        secrets: Iterable[str] = (),
        written: PrivateValues | None = None,
    ) -> None:
        self._stand_ins: list[tuple[bytes, bytes]] = []
        self._written = written or PrivateValues()
        self.add(tokens, secrets)

    def add(self, tokens: Iterable[str] = (), secrets: Iterable[str] = ()) -> None:
        stand_ins = dict(self._stand_ins)
        for secret in secrets:
            for part in _parts_of_secret(secret):
                stand_ins |= dict.fromkeys(_spellings(part), HIDDEN.encode())
        stand_ins |= {token.encode(): TOKEN.encode() for token in tokens}
        # The longest first, since one secret may be a part of another.
        self._stand_ins = sorted(stand_ins.items(), key=lambda pair: -len(pair[0]))

    @property
    def longest(self) -> int:
        """The length of the longest text that may be blanked out."""
        return max(len(self._stand_ins[0][0]) if self._stand_ins else 0, self._written.longest)

    def blank(self, text: bytes) -> bytes:
        for secret, stand_in in self._stand_ins:
            text = text.replace(secret, stand_in)
        return self._written.blank(text)

    def text(self, text: str) -> str:
        return self.blank(_encoded(text)).decode(errors="replace")


def secrets_of(variables: Mapping[str, str], also: Collection[str] = ()) -> Iterator[str]:
    """The secrets in an environment. The variables in `also` count whatever they are called."""
    for name, value in variables.items():
        if name in also or looks_secret(name):
            yield value
        yield from secrets_in(value)


def inherited_secrets(also: Collection[str] = ()) -> list[str]:
    """The secrets in this process's environment, which a CI job fills with its own."""
    secrets = secrets_of(os.environ, also)
    return [text for text in secrets if len(text) >= _SHORTEST and not os.access(text, os.F_OK)]


def command_secrets(command: str) -> list[str]:
    """The secrets that a command line or a configuration spells out. A path is none."""
    secrets = (text for text in secrets_in(command) if not _NOT_LITERAL.search(text))
    return [text for text in secrets if not os.access(text, os.F_OK)]


def quotable(command: str) -> str:
    """A command line without the secrets that it spells out, or that a shell has put into it."""
    return Redactor(secrets=[*command_secrets(command), *inherited_secrets()]).text(command)


def _parts_of_secret(secret: str) -> Iterator[str]:
    """A secret, and each of its lines, since a log is read a line at a time."""
    for part in (secret, *map(str.strip, secret.splitlines())):
        if not _SETTING.fullmatch(part):
            yield part


def _spellings(value: str) -> set[bytes]:
    """A value as it is, and as JSON, Python, a URL and a Secret's `data` spell it."""
    raw = _encoded(value)
    quoted = (json.dumps(value), json.dumps(value, ensure_ascii=False), repr(value))
    escaped = {_encoded(text[1:-1]) for text in quoted}
    return {raw, *escaped, quote(raw, safe="").encode(), base64.b64encode(raw)}


def _encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")

"""Users' YAML files as typed values. Every mistake is reported with its file and line."""

from schedcheck.documents.manifests import manifests_in
from schedcheck.documents.reading import read_all, read_embedded, read_one, read_text
from schedcheck.documents.typed import Words, convert, unknown
from schedcheck.documents.where import Where

__all__ = [
    "Where",
    "Words",
    "convert",
    "manifests_in",
    "read_all",
    "read_embedded",
    "read_one",
    "read_text",
    "unknown",
]

import codecs

import pytest

from schedcheck.documents import Where, manifests_in, read_one
from schedcheck.errors import InputError

TEXT = "about: café\nsteps:\n  - on: 2024-01-02\n"
VALUE = {"about": "café", "steps": [{"on": "2024-01-02"}]}


def read(tmp_path, content):
    path = tmp_path / "file.yaml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_one(path)


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode(),
        codecs.BOM_UTF8 + TEXT.encode(),
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.encode("utf-16"),
        codecs.BOM_UTF16_BE + TEXT.encode("utf-16-be"),
        f"# comment\n---\n{TEXT}...\n---\n".encode(),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, content):
    assert read(tmp_path, content)[0] == VALUE


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_large_file_reads_like_a_small_one(tmp_path, encoding):
    value, where = read(tmp_path, ("# padding\r\n" * 10_000 + TEXT).encode(encoding))
    assert (value, (where / "steps").line) == (VALUE, 10_002)


@pytest.mark.parametrize("padding", [0, 10_000])
@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("a: {é:, b:}", {"a": {"é": None, "b": None}}),
        ("a: {b:[1], c:{d:}, 'e':[f:]}", {"a": {"b": [1], "c": {"d": None}, "e": [{"f": None}]}}),
        ("a: x[1:]\nb: ['{c:}', {d:}]", {"a": "x[1:]", "b": ["{c:}", {"d": None}]}),
        ("a: |\n  {b:}\n  c:,\n# {d:}", {"a": "{b:}\nc:,\n"}),
        (r"""a: ["\ud83d\ude00", '\ud83d\ude00']""", {"a": ["😀", r"\ud83d\ude00"]}),
        ("---\n\ufeffa: 1\nb: 2", {"a": 1, "b": 2}),
        ("&k a: &v b\n*v : *k", {"a": "b", "b": "a"}),
    ],
)
def test_tight_colons_escapes_and_marks_are_read_at_any_size(tmp_path, padding, text, value):
    assert read(tmp_path, "# padding\n" * padding + text)[0] == value


def test_changing_a_value_changes_neither_its_alias_nor_the_next_reading(tmp_path):
    text = "a: &a {b: [1]}\nc: *a\n"
    value, _ = read(tmp_path, text)
    value["a"]["b"].clear()
    assert value["c"] == read(tmp_path, text)[0]["a"] == {"b": [1]}


def test_an_earlier_merged_mapping_wins_over_a_later_one(tmp_path):
    assert read(tmp_path, "<<: [{x: 1}, {x: 2, y: 2}]\n")[0] == {"x": 1, "y": 2}


def test_own_keys_win_over_merged_ones_and_are_no_duplicates(tmp_path):
    value, _ = read(tmp_path, "a: &base {x: 1, y: 2}\nb: {<<: *base, y: 3}\n")
    assert value["b"] == {"x": 1, "y": 3}


def test_a_part_knows_its_line(tmp_path):
    _, where = read(tmp_path, "a: 1\nb:\n  - x\n  - c:\n      d: 2\n")
    assert (where / "b" / 1 / "c" / "d").line == 5
    assert (where / "b" / 1 / "absent").line == 4


ALIAS_BOMB = "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 10)}]\n" for n in range(1, 10)
)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a: 1\nb: 2\na: 3\n", r"file.yaml:3: the key 'a' is given twice"),
        ("a: 1\n\tb: 2\n", r"file.yaml:2: not valid YAML"),
        ("a: 1\n---\nb: 2\n", r"file.yaml:3: a second YAML document"),
        ("# nothing\n", r"file.yaml: is empty"),
        (b"a: 1\nb: caf\xe9\n", r"file.yaml:2: not UTF-8"),
        pytest.param(b"#\n" * 40_000 + b"b: caf\xe9\n", r":40001: not UTF-8", id="large latin-1"),
        ("a: !!python/object/apply:os.getcwd x\n", r"file.yaml:1: the tag .* is not supported"),
        ("a: .nan\n", r"not a finite number"),
        ("a:\n  - b\n  c: 1\n", r"file.yaml:3: not valid YAML: .* that begins on line 2"),
        ("a:\n\tb: 1\n", r"file.yaml:2: not valid YAML: a tab"),
        pytest.param(f"a: &a {'[' * 60}{']' * 60}\nb: {'[' * 60}*a", r":2: nests", id="deep alias"),
        pytest.param("[{a:},\n1,\n" + "[" * 100_000, r"nests deeper", id="deep and respelt"),
        pytest.param("[" * 5000 + "]" * 5000, r"nests deeper", id="deep"),
        pytest.param(ALIAS_BOMB, r"more than 1000000 values", id="aliases"),
        pytest.param("- " * 100_000 + "x", r"nests deeper", id="deep and large"),
        pytest.param(f"a: &a {'x' * 50_000}\nb: [{'*a, ' * 400}]", r"16 MiB, aliases", id="text"),
        pytest.param("a: !!int 1" + ":1" * 5000, r"not a usable int", id="base 60"),
        pytest.param("a: !!int " + "9" * 5000, r"not a usable int", id="digits"),
        pytest.param("#" * (8 * 2**20 + 1), r"larger than the limit", id="large"),
    ],
)
def test_a_bad_file_gets_its_line_and_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


def test_manifests_come_out_of_lists_and_documents(tmp_path):
    (tmp_path / "m é.yml").write_text(
        "kind: List\nitems:\n- {kind: Pod, metadata: {name: a}}\n"
        "---\n---\nkind: Node\nmetadata: {name: b}\n",
        encoding="utf-8",
    )
    found = list(manifests_in(["m é.yml"], Where(tmp_path / "scenario.yaml")))
    assert [(m["metadata"]["name"], where.line) for m, where in found] == [("a", 3), ("b", 6)]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("a: |\n  \tx\n  y\n", {"a": "\tx\ny\n"}),
        ("a:\n  - b: >-  # c\n\n      \tx\n    c: 1\n", {"a": [{"b": "\n\tx", "c": 1}]}),
        ("a:\r\n- |\r\n   \tx\r\n", {"a": ["\tx\n"]}),
        ("a: |\n  x |\n   \ty\n", {"a": "x |\n \ty\n"}),
    ],
)
def test_a_block_of_text_may_begin_with_a_tab(tmp_path, text, value):
    assert read(tmp_path, text)[0] == value

from tests.harness.cli.commands import ONE_POD, schedcheck


def test_letters_that_the_locale_lacks_are_escaped(tmp_path, monkeypatch):
    for name, value in {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}.items():
        monkeypatch.setenv(name, value)
    (tmp_path / "one.yaml").write_text(ONE_POD.replace("One pod", "Zoë's pod"), encoding="utf-8")
    done = schedcheck(tmp_path, "list", "one.yaml")
    assert done.returncode == 0
    assert r"Zo\xeb's pod" in done.stdout

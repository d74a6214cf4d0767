from tests.harness.cli.commands import schedcheck


def test_shipped_scenarios_have_short_names_and_a_reason_to_skip_is_summed_up_once(tmp_path):
    (tmp_path / "subject.yaml").write_text("command: 'true'\nfeatures: []\n")
    flags = ["--scheduler=subject.yaml", "--backend=local", "--k8s=1.34"]
    done = schedcheck(tmp_path, "run", "-k", "cordon-gets or cordon-then", *flags)
    assert "\nnodes/cordon-then-uncordon.yaml::cordon-then-uncordon SKIPPED" in done.stdout
    summary = done.stdout.partition("= schedcheck =")[2].splitlines()
    assert [line for line in summary if "claim" in line] == [
        "skipped 2: the subject does not claim cordon"
    ]

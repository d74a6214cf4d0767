import pytest

from schedcheck.history.records import Write
from tests.harness.checks.histories import Run


def test_a_waiting_pod_should_get_an_event():
    run = Run().pod("p").at(5)
    assert (run.broken(), run.noted()) == ([], ["no-event"])
    assert run.event("p", "FailedScheduling").noted() == []


@pytest.mark.parametrize(("period", "noted"), [(0.1, ["list-storm"]), (1, [])])
def test_listing_many_times_a_second_is_a_storm(period, noted):
    run = Run()
    for n in range(30):
        run.at(n * period).call("list", "pods")
    assert (run.broken(), run.noted()) == ([], noted)


@pytest.mark.parametrize(("period", "noted"), [(0.01, ["no-back-off"]), (0.5, [])])
def test_retries_should_back_off(period, noted):
    run = Run()
    for n in range(12):
        run.at(n * period).call("list", "nodes", status=None, told=500, fault=1)
    assert run.noted() == noted


@pytest.mark.parametrize(
    ("field", "noted"),
    [
        ("status.phase", ["foreign-fields"]),
        ("status.conditions", []),
        ("metadata.annotations", []),
        ("spec.schedulingGates", []),
    ],
)
def test_a_patch_should_name_only_what_a_scheduler_owns(field, noted):
    run = Run().pod("p").call("patch", "pods/status", "p", write=Write(fields=(field,)))
    assert (run.broken(), run.noted()) == ([], noted)


def test_an_update_is_judged_by_what_it_changed():
    run = Run().pod("p")
    run.call("update", "pods/status", "p", write=Write(resource_version=run.version("Pod", "p")))
    [note] = run.patch("Pod", "p", status={"qosClass": "Burstable"}).judge().notes
    assert (
        note.message == "replica a wrote status.qosClass of pod p, which a scheduler does not own"
    )


@pytest.mark.parametrize(("works", "noted"), [(True, []), (False, ["no-back-off"])])
def test_looking_for_a_missing_object_before_each_bind_is_no_retry(works, noted):
    run = Run().node("n1")
    for n in range(12):
        run.at(n * 0.01).call("get", "leases", "mine", status=404)
        if works:
            run.pod(f"p{n}").bind(f"p{n}", "n1")
    assert run.noted() == noted

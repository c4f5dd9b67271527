"""A real run's bundle: written, checked, damaged, imported, compared and gated."""

import csv
import io
import json
import random
import shutil
import zipfile
from pathlib import Path

import pandas
import pytest

from a2e import other_cores
from a2e.errors import CheckFailed, UsageError
from a2e_eval.bundles import layout, read, trace_lines, write
from a2e_eval.bundles.places import writing
from a2e_eval.bundles.read import inspect_bundle, open_bundle
from a2e_eval.bundles.transfer import export_bundle
from testkit.bundles import contents, edit
from testkit.mock_model import MockModel
from testkit.prerequisites import ROOT
from testkit.processes import Server, a2e
from testkit.runs import run, trials

pytestmark = pytest.mark.slow
POLICY = ROOT / "example/policies/shop.yaml"


@pytest.fixture(scope="module")
def made(server, tmp_path_factory):
    """The bundles of `oracle` and `careless` on demo. The second has an artifact, a log and a person's label."""
    folder = tmp_path_factory.mktemp("bundles")
    flags = ("--dataset", "demo", "--agent", "direct", "--policy", POLICY)
    good, bad = run(server, *flags, "--model", "oracle,careless", "--output", folder)
    assert (good["policy"]["verdict"], bad["policy"]["verdict"]) == ("PASS", "FAIL")
    trial = trials(server, bad["experiment_id"])[0]
    label = {"target": "trace", "target_id": trial["trace_id"], "metric": "polite", "kind": "human", "value": 1}
    with server.http() as http:
        for name in ("fix.patch", "harness.log"):
            http.put(f"/v1/trials/{trial['id']}/artifacts/{name}", content=b"\xff\x00").raise_for_status()
        http.post("/v1/scores", json={"scores": [label]}).raise_for_status()
    export = ("export", bad["experiment_id"], "--base-url", server.url, "--output", folder / bad["experiment_id"])
    refused = a2e(*export)
    assert (refused.returncode, "--overwrite" in refused.stderr) == (2, True)
    assert a2e(*export, "--overwrite").returncode == 0
    return folder / good["experiment_id"], folder / bad["experiment_id"]


@pytest.fixture
def bundle(made, tmp_path):
    return Path(shutil.copytree(made[1], tmp_path / "bundle"))


def test_export_import_and_export_again_give_the_same_bytes(server, bundle, tmp_path):
    experiment_id = json.loads((bundle / "summary.json").read_text())["experiment_id"]
    with server.http() as http:
        (tmp_path / "served.zip").write_bytes(http.get(f"/v1/experiments/{experiment_id}/bundle").content)
    with Server(tmp_path / "other") as other:
        for _ in range(2):
            imported = a2e("import", "served.zip", "--base-url", other.url, "--json")
            assert json.loads(imported.stdout)["trials"]["completed"] == 12, imported.stderr
        with other.http() as http:  # Its samples cannot run without the benchmark's tools.
            assert http.get("/evaluate/choices").json()["datasets"] == []
        assert a2e("export", experiment_id, "--output", "again", "--base-url", other.url).returncode == 0
    assert contents(tmp_path / "again") == contents(bundle)
    assert {name.partition("/")[0] for name in contents(bundle)} == {
        *layout.REQUIRED,
        "manifest.json",
        "artifacts",
        "logs",
    }
    assert json.loads((bundle / "evaluations.json").read_text())["trace_scores"][0]["metric"] == "polite"


async def test_several_processes_write_and_read_the_same_traces(bundle, tmp_path, monkeypatch):
    monkeypatch.setattr(other_cores, "core_count", lambda: 2)
    monkeypatch.setattr(read, "MANY_BYTES", 0)
    monkeypatch.setattr(write, "MANY_TRACES", 0)
    for module in (write, trace_lines):
        monkeypatch.setattr(module, "BATCH_BYTES", 40_000)
    with open_bundle(str(bundle)) as opened:
        await export_bundle(opened, str(tmp_path / "again"))
    assert contents(tmp_path / "again") == contents(bundle)
    lines = (bundle / "traces.jsonl").read_bytes().splitlines(keepends=True)
    lines[8] = lines[10] = b'{"resourceSpans": 3}\n'
    (bundle / "traces.jsonl").write_bytes(b"".join(lines))
    unreadable = [fault for fault in inspect_bundle(bundle).faults if "cannot be read" in fault]
    assert unreadable == ["traces.jsonl, line 9, cannot be read: resourceSpans must be a list."]


def test_a_changed_byte_in_any_file_is_caught(bundle):
    rng = random.Random(0)
    for name, content in contents(bundle).items():
        if name != "manifest.json":
            at = rng.randrange(len(content))
            (bundle / name).write_bytes(content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :])
            assert f"{name} has changed: its SHA-256 is not the manifest's." in inspect_bundle(bundle).faults
            (bundle / name).write_bytes(content)
    assert inspect_bundle(bundle).faults == []


def test_validation_names_each_fault_and_exits_1(bundle):
    whole = a2e("validate-bundle", "--bundle", bundle)
    assert (whole.returncode, "integrity, not origin" in whole.stdout) == (0, True)
    assert layout.entry_for(bundle / "manifest.json").sha256 in whole.stdout
    (bundle / "report.md").unlink()
    (bundle / "extra.txt").write_text("")
    (bundle / "policy.json").write_text("{")
    broken = a2e("validate-bundle", "--bundle", bundle)
    assert (broken.returncode, a2e("gate", bundle).returncode) == (1, 2)
    for fault in (
        "report.md is missing",
        "extra.txt is not in the",
        "policy.json has 1 bytes",
        "policy.json cannot be",
    ):
        assert fault in broken.stdout


@pytest.mark.parametrize(
    ("name", "change", "fault"),
    [
        ("manifest.json", lambda m: m["files"]["report.md"].pop("sha256"), "files.report.md.sha256 Field required"),
        ("manifest.json", lambda m: m["files"].update({"../x": m["files"]["report.md"]}), "leads out of the bundle"),
        ("manifest.json", lambda m: m["files"].pop("summary.json"), "summary.json is not in the manifest"),
        ("manifest.json", lambda m: m.update(format_version=99), "Upgrade A2E"),
        ("evaluations.json", lambda e: e["trials"].pop(), "metadata.json counts 12 trials, and the bundle holds 11"),
        ("evaluations.json", lambda e: e["trials"][0].update(sample_id="other"), "samples are not in dataset.jsonl"),
        ("summary.json", lambda s: s["trials"].update(completed=3), "summary.json counts other trials"),
    ],
)
def test_a_bundle_with_fresh_checksums_must_still_agree_with_itself(bundle, name, change, fault):
    edit(bundle, name, change)
    assert fault in " ".join(inspect_bundle(bundle).faults)


def test_a_link_is_not_followed(bundle, tmp_path):
    (bundle / "report.md").rename(tmp_path / "outside")
    (bundle / "report.md").symlink_to(tmp_path / "outside")
    assert inspect_bundle(bundle).faults == ["report.md is a link or a device, not a file."]


def test_a_folder_zipped_by_a_file_manager_reads_and_an_unsafe_zip_does_not(bundle, tmp_path):
    (bundle / ".DS_Store").write_text("")
    archive = shutil.make_archive("by-hand", "zip", tmp_path, "bundle")
    with open_bundle(archive) as opened:
        assert len(opened.trials) == 12
    with zipfile.ZipFile(archive, "a") as zipped:
        zipped.writestr("../escaped", "")
    with pytest.raises(CheckFailed, match="leads out of the bundle"), open_bundle(archive):
        pass


def test_a_write_that_fails_leaves_the_old_bundle_and_no_other_folder_is_ever_replaced(bundle, tmp_path):
    before = contents(tmp_path)
    with pytest.raises(KeyboardInterrupt), writing(str(bundle), overwrite=True) as folder:
        (folder / "half").write_text("")
        raise KeyboardInterrupt
    with pytest.raises(UsageError, match="is not a bundle"), writing(str(tmp_path), overwrite=True):
        pass
    assert contents(tmp_path) == before


def test_two_bundles_compare_as_their_experiments_do(server, made):
    offline = json.loads(a2e("compare", *made, "--json").stdout)
    with server.http() as http:
        served = http.get("/v1/compare", params={"base": made[0].name, "candidate": made[1].name}).json()
        policy = http.get(f"/v1/experiments/{made[1].name}/policy").json()
    assert offline == served | {"url": ""}
    assert offline["metrics"]["state_match"]["difference"] == pytest.approx(-5 / 12)
    partings = {flip["sample_id"]: flip["parting"]["reason"] for flip in offline["flipped"]}
    assert partings["refund-one-item"] == "They call refund_order with different arguments."
    assert partings["refund-broken-kettle"] == "Only the base calls refund_order here."
    assert offline["setup"] == [{"key": "model", "base": "oracle", "candidate": "careless"}]
    assert policy == json.loads((made[1] / "policy.json").read_text())
    assert {finding["rule"] for finding in policy["findings"]} == {"allowed_tool_ids", "order"}


def test_scores_load_in_pandas_and_no_cell_is_a_formula(server, made, tmp_path):
    (tmp_path / "cases.jsonl").write_text('{"id": "=1+1", "input": "hi", "expected": "x", "subset": " @SUM(A1)"}\n')
    with MockModel() as mock:
        flags = ("--dataset", "cases.jsonl", "--agent", "direct", "--model", "m", "--api-base", mock.url)
        summary = run(server, *flags, "--name", "+cmd", "--api-key", "sk-s3cret", "--output", "own.zip")
    assert a2e("export", "own.zip", made[1], "--output", "scores.csv").returncode == 0
    text = Path("scores.csv").read_bytes().decode()
    assert not [cell for row in csv.reader(io.StringIO(text)) for cell in row if cell.strip().startswith(tuple("=+@"))]
    frame = pandas.read_csv("scores.csv")
    assert frame[frame.metric == "state_match"].value.mean() == pytest.approx(7 / 12)
    with server.http() as http:
        assert (
            http.get("/v1/scores.csv", params={"experiment_id": [summary["experiment_id"], made[1].name]}).text == text
        )
    with zipfile.ZipFile("own.zip") as zipped:
        assert not any(b"s3cret" in zipped.read(name) for name in zipped.namelist())


@pytest.mark.parametrize(
    ("config", "rule"), [("trace-too-long", "max_trace_events"), ("cost-violation", "max_cost_usd")]
)
def test_a_broken_policy_is_reported_by_the_run_and_fails_the_gate(server, config, rule):
    summary = run(server, "--config", ROOT / f"example/configs/{config}.yaml")
    [finding] = summary["policy"]["findings"]
    assert (finding["verdict"], finding["rule"], bool(finding["span_ids"])) == ("FAIL", rule, True)
    assert a2e("gate", summary["experiment_id"], "--base-url", server.url).returncode == 1

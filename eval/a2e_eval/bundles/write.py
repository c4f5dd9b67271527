"""An experiment as the files of a bundle. The same experiment always gives the same bytes."""

import asyncio
import json
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import aclosing
from importlib.metadata import version
from pathlib import Path
from typing import BinaryIO

from pydantic_core import to_jsonable_python

from a2e.batching import read_ahead
from a2e.other_cores import all_cores
from a2e.records.experiments import DERIVED_FIELDS
from a2e.records.scores import Score
from a2e.strict_json import strict_bytes
from a2e_eval.bundles import layout, reports
from a2e_eval.bundles.trace_lines import BATCH_BYTES, write_lines
from a2e_eval.experiment_data import ExperimentData
from a2e_eval.policy import check_policy, stored_policy

MANY_TRACES = 2000
_BATCHES_AHEAD = 4


async def write_files(data: ExperimentData, folder: Path) -> None:
    """Fill an empty folder, a few traces or one artifact at a time. The manifest comes last."""
    experiment, summary = data.experiment, data.summary
    policy = await check_policy(data, stored_policy(experiment))
    with (folder / "dataset.jsonl").open("wb") as file:
        file.writelines(
            strict_bytes(sample.model_dump(exclude_defaults=True)) + b"\n" for sample in data.samples.values()
        )
    with (folder / "traces.jsonl").open("wb") as file:
        traces = await _write_traces(data, file)
    with (folder / "evaluations.json").open("wb") as file:
        scores = _write_evaluations(data, await data.trace_scores(), file)
    await _write_artifacts(data, folder)
    metadata = layout.Metadata(
        written_by=f"a2e {version('a2e')}",
        experiment=experiment.model_dump(exclude={"config", "plan", "updated_at", *DERIVED_FIELDS}),
        counts=layout.Counts(samples=len(data.samples), trials=len(data.trials), traces=traces, scores=scores),
    )
    texts = {
        "metadata.json": _document(metadata),
        "config.json": _document(experiment.config),
        "policy.json": _document(policy),
        "summary.json": _document(summary),
        "cost_report.json": _document(reports.cost_report(data)),
        "report.md": f"{reports.report(data, policy)}\n{reports.how_to_check(experiment)}",
        "failure_analysis.md": reports.failure_analysis(data),
        "replay_command.txt": reports.replay_command(experiment) + "\n",
        "logs/trials.log": reports.trial_log(data),
    }
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8")
    files = {name: layout.entry_for(folder / name) for name in layout.files_in(folder)}
    manifest = layout.Manifest(format_version=layout.FORMAT_VERSION, files=files)
    (folder / layout.MANIFEST).write_text(_document(manifest), encoding="utf-8")


async def _write_traces(data: ExperimentData, file: BinaryIO) -> int:
    attempts = (attempt for trial in data.trials for attempt in (*trial.earlier, trial))
    ids, count = list(dict.fromkeys(each.trace_id for each in attempts if each.trace_id)), 0
    with all_cores("writing a bundle", is_worth_it=len(ids) >= MANY_TRACES) as pool:
        batches = ((len(batch), pool.submit(write_lines, batch)) async for batch in _serialised(data, ids))
        async with aclosing(read_ahead(batches, _BATCHES_AHEAD)) as early:
            async for size, lines in early:
                file.write(await asyncio.wrap_future(lines))
                count += size
    return count


async def _serialised(data: ExperimentData, trace_ids: Sequence[str]) -> AsyncIterator[list[bytes]]:
    """Batches of the traces that are there."""
    batch, size = list[bytes](), 0
    async for spans in data.traces(trace_ids):
        if spans:
            batch.append(spans.SerializeToString())
            size += len(batch[-1])
        if size >= BATCH_BYTES:
            yield batch
            batch, size = [], 0
    yield batch


def _write_evaluations(data: ExperimentData, trace_scores: list[Score], file: BinaryIO) -> int:
    scores = [*trace_scores, *(score for trial in data.trials for score in trial.scores)]
    used = {*data.experiment.evaluators, *(score.metric for score in scores)}
    # The server describes a metric's latest version, which may be newer than the one that made these scores.
    versions = {s.metric: {"version": s.version} for s in sorted(scores, key=lambda s: s.version) if s.kind != "human"}
    lists: dict[str, Iterable[object]] = {
        "metrics": [
            data.metrics[name].model_copy(update=versions.get(name)) for name in sorted(used & {*data.metrics})
        ],
        "trials": data.trials,
        "trace_scores": trace_scores,
    }
    for number, (name, items) in enumerate(lists.items()):
        file.write(b'%s\n"%s": [' % (b"," if number else b"{", name.encode()))
        file.writelines(b"%s\n%s" % (b"," * bool(index), strict_bytes(item)) for index, item in enumerate(items))
        file.write(b"\n]")
    file.write(b"\n}\n")
    return len(scores)


async def _write_artifacts(data: ExperimentData, folder: Path) -> None:
    for name in ("artifacts", "logs"):
        (folder / name).mkdir()
    for trial in data.trials:
        for name in trial.artifacts:
            path = folder / layout.artifact_path(trial, name)
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(await data.artifact(trial, name))


def _document(value: object) -> str:
    return json.dumps(to_jsonable_python(value, inf_nan_mode="null"), indent=2, ensure_ascii=False) + "\n"

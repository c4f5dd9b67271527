"""Reading a bundle, and reporting everything that is wrong with it."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TypeVar

import zstandard
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from pydantic import TypeAdapter, ValidationError

from a2e.errors import CheckFailed, UsageError
from a2e.other_cores import all_cores
from a2e.records.base import JsonObject
from a2e.records.datasets import Sample, version_of
from a2e.records.experiments import Experiment, Trial
from a2e.records.legacy import fill_stop_code
from a2e.records.policy import PolicyReport
from a2e.records.scores import Score
from a2e.records.summary import Summary, TrialCounts
from a2e_eval.bundles import layout
from a2e_eval.bundles.places import reading
from a2e_eval.bundles.trace_lines import Line, batches_in, read_lines, within_limit
from a2e_eval.experiment_data import ExperimentData
from a2e_monitor.otlp_json import parse_request

T = TypeVar("T")
_Batches = Iterator[tuple[list[Line], str | None]]
_OBJECT = TypeAdapter(JsonObject)
_KEPT_BYTES = 64 << 20
MANY_BYTES = 50 << 20


@dataclass
class Bundle(ExperimentData):
    """`digest` is the manifest's SHA-256, which covers every byte of the bundle."""

    folder: Path
    digest: str
    stated_summary: Summary
    _offsets: dict[str, int]
    _trace_scores: list[Score]
    _packed: dict[str, bytes]

    async def spans(self, trace_id: str) -> ExportTraceServiceRequest | None:
        if trace_id not in self._offsets:
            return None
        if packed := self._packed.get(trace_id):
            return ExportTraceServiceRequest.FromString(zstandard.decompress(packed))
        with (self.folder / "traces.jsonl").open("rb") as file:
            file.seek(self._offsets[trace_id])
            return parse_request(file.readline())

    async def artifact(self, trial: Trial, name: str) -> bytes:
        return (self.folder / layout.artifact_path(trial, name)).read_bytes()

    async def trace_scores(self) -> list[Score]:
        return self._trace_scores


@dataclass
class Inspection:
    """`bundle` is there when there are no faults."""

    faults: list[str] = field(default_factory=list)
    digest: str | None = None
    files: int = 0
    bundle: Bundle | None = None


@contextmanager
def open_bundle(place: str) -> Iterator[Bundle]:
    """A bundle that has passed every check. Raises `CheckFailed` for one that has not."""
    with reading(place) as folder:
        found = inspect_bundle(folder)
        if found.bundle is None:
            more = len(found.faults) - 1
            rest = f" For its {more:,} other faults, run: a2e validate-bundle --bundle {place}" * bool(more)
            raise CheckFailed(f"{place} is not a valid bundle. {found.faults[0]}{rest}")
        yield found.bundle


def inspect_bundle(folder: Path) -> Inspection:
    """Check presence, sizes and checksums; then that each file parses; then that the files agree."""
    found = Inspection()
    reader = _Reader(folder, found.faults)
    if (manifest := reader.manifest()) is not None:
        found.digest, found.files = layout.entry_for(folder / layout.MANIFEST).sha256, len(manifest.files)
        with reader.reading_traces() as traces:
            found.faults += _file_faults(folder, manifest)
            bundle = reader.bundle(found.digest, traces)
        found.bundle = None if found.faults else bundle
    return found


def _file_faults(folder: Path, manifest: layout.Manifest) -> Iterator[str]:
    present = set(layout.files_in(folder))
    for name in layout.REQUIRED:
        if name not in manifest.files:
            yield f"{name} is not in the manifest."
    for name, entry in manifest.files.items():
        if not layout.is_safe(name):
            yield f"The manifest names {name!r}, which leads out of the bundle."
        elif name not in present:
            yield f"{name} is missing."
        elif not _is_plain(folder / name):
            yield f"{name} is a link or a device, not a file."
        elif (size := (folder / name).stat().st_size) != entry.size:
            yield f"{name} has {size:,} bytes, and the manifest says {entry.size:,}."
        elif layout.entry_for(folder / name) != entry:
            yield f"{name} has changed: its SHA-256 is not the manifest's."
    for name in sorted(present - {*manifest.files, *layout.REQUIRED, layout.MANIFEST}):
        if not layout.is_os_file(name):
            yield f"{name} is not in the manifest."


def _is_plain(path: Path) -> bool:
    return path.is_file() and not path.is_symlink()


@dataclass
class _Reader:
    folder: Path
    faults: list[str]
    packed: dict[str, bytes] = field(default_factory=dict)
    """The first traces as compressed protobuf, so that their JSON is parsed only once."""

    def manifest(self) -> layout.Manifest | None:
        if not _is_plain(self.folder / layout.MANIFEST):
            inside = sorted(path.parent.name for path in self.folder.glob(f"*/{layout.MANIFEST}"))
            hint = f" This folder holds bundles, so name one: {', '.join(inside[:5])}." if inside else ""
            self.faults.append(f"{layout.MANIFEST} is missing.{hint}")
            return None
        number = (self._document(layout.MANIFEST, _OBJECT.validate_json) or {}).get("format_version")
        if isinstance(number, int) and not 1 <= number <= layout.FORMAT_VERSION:
            self.faults.append(
                f"Its format is version {number}; this A2E reads 1 to {layout.FORMAT_VERSION}. Upgrade A2E."
            )
        return None if self.faults else self._document(layout.MANIFEST, layout.Manifest.model_validate_json)

    def bundle(self, digest: str, batches: _Batches) -> Bundle | None:
        metadata = self._document("metadata.json", layout.Metadata.model_validate_json)
        config = self._document("config.json", _OBJECT.validate_json)
        scored = self._document("evaluations.json", layout.Evaluations.model_validate_json)
        summary = self._document("summary.json", Summary.model_validate_json)
        self._document("policy.json", PolicyReport.model_validate_json)
        self._document("cost_report.json", _OBJECT.validate_json)
        samples = list(self._lines("dataset.jsonl", Sample.model_validate_json))
        traces = self._traces(batches)
        if not (metadata and scored and summary) or config is None:
            return None
        fields = metadata.experiment | {"config": config, "updated_at": metadata.experiment.get("created_at")}
        if (
            experiment := self._parsed("metadata.json", Experiment.model_validate_json, json.dumps(fields).encode())
        ) is None:
            return None
        fill_stop_code(experiment)
        bundle = Bundle(
            experiment,
            {sample.id: sample for sample in samples},
            scored.trials,
            {info.name: info for info in scored.metrics},
            self.folder,
            digest,
            summary,
            {trace_id: offset for offset, trace_id in traces},
            scored.trace_scores,
            self.packed,
        )
        scores = len(scored.trace_scores) + sum(len(trial.scores) for trial in scored.trials)
        counted = layout.Counts(samples=len(samples), trials=len(scored.trials), traces=len(traces), scores=scores)
        for (what, stated), (_, found) in zip(metadata.counts, counted, strict=True):
            if stated != found:
                self.faults.append(f"metadata.json counts {stated:,} {what}, and the bundle holds {found:,}.")
        self.faults += _disagreements(bundle, samples, [trace_id for _, trace_id in traces])
        return bundle

    @contextmanager
    def reading_traces(self) -> Iterator[_Batches]:
        """The reading starts now, and goes on while the other files are checked."""
        path = self.folder / "traces.jsonl"
        size = path.stat().st_size if _is_plain(path) else 0
        with all_cores("reading a bundle", is_worth_it=size >= MANY_BYTES) as pool:
            yield pool.map(partial(read_lines, path), batches_in(path) if size else ())

    def _traces(self, batches: _Batches) -> list[tuple[int, str]]:
        """Each line's offset and trace id, up to the first bad one."""
        found, room = list[tuple[int, str]](), _KEPT_BYTES
        for lines, fault in batches:
            for offset, trace_id, packed in lines:
                found.append((offset, trace_id))
                if (room := room - len(packed)) > 0:
                    self.packed[trace_id] = packed
            if fault:
                self._note_unreadable(f"traces.jsonl, line {len(found) + 1},", fault)
                break
        return found

    def _document(self, name: str, parse: Callable[[bytes], T]) -> T | None:
        if not _is_plain(self.folder / name):  # Already reported.
            return None
        with (self.folder / name).open("rb") as file:
            return self._parsed(name, parse, file.read(layout.MAX_DOCUMENT_BYTES + 1))

    def _lines(self, name: str, parse: Callable[[bytes], T]) -> Iterator[T]:
        """Up to the first bad one."""
        if not _is_plain(self.folder / name):
            return
        with (self.folder / name).open("rb") as file:
            lines = iter(lambda: file.readline(layout.MAX_DOCUMENT_BYTES + 1), b"")
            for number, line in enumerate(lines, 1):
                if (item := self._parsed(f"{name}, line {number},", parse, line)) is None:
                    return
                yield item

    def _parsed(self, where: str, parse: Callable[[bytes], T], data: bytes) -> T | None:
        try:
            return parse(within_limit(data))
        except ValidationError as error:
            fault = error.errors()[0]
            cause = " ".join(filter(None, [".".join(map(str, fault["loc"])), fault["msg"]]))
        except UsageError as error:
            cause = str(error)
        self._note_unreadable(where, cause)
        return None

    def _note_unreadable(self, where: str, cause: str) -> None:
        self.faults.append(f"{where} cannot be read: {cause.rstrip('.')}.")


def _disagreements(bundle: Bundle, samples: list[Sample], trace_ids: list[str]) -> Iterator[str]:
    experiment, trials = bundle.experiment, bundle.trials
    if version_of(samples) != experiment.dataset_version_id:
        yield f"dataset.jsonl is not version {experiment.dataset_version_id}, on which the experiment ran."
    counts = TrialCounts.model_validate({"total": len(trials)} | Counter[str](trial.status for trial in trials))
    if (counts, experiment.id) != (bundle.stated_summary.trials, bundle.stated_summary.experiment_id):
        yield "summary.json counts other trials than evaluations.json holds."
    owned = {attempt.trace_id for trial in trials for attempt in (*trial.earlier, trial)}
    strays = {
        "samples are not in dataset.jsonl": {*experiment.sample_ids, *(t.sample_id for t in trials)}
        - {*bundle.samples},
        "trials are of another experiment": {t.id for t in trials if t.experiment_id != experiment.id},
        "trials have another's scores": {t.id for t in trials for score in t.scores if score.target_id != t.id},
        "trials are there twice": _twice([trial.id for trial in trials]),
        "samples are there twice": _twice([sample.id for sample in samples]),
        "traces are there twice": _twice(trace_ids),
        "traces belong to no trial": set(trace_ids) - owned,
        "artifacts are missing": {
            path
            for trial in trials
            for name in trial.artifacts
            if not _is_plain(bundle.folder / (path := layout.artifact_path(trial, name)))
        },
    }
    for what, names in strays.items():
        if names:
            yield f"{len(names):,} {what}, such as {min(names)}."


def _twice(names: list[str]) -> set[str]:
    return {name for name, count in Counter(names).items() if count > 1}

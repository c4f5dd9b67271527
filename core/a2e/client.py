"""The REST client: the one way in which commands reach a server."""

import asyncio
import re
import ssl
import time
from collections.abc import AsyncGenerator, AsyncIterator, Iterator, Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass, field
from functools import cache
from io import BytesIO
from json import loads
from typing import Any, Self
from urllib.parse import quote

import httpx
from pydantic_core import from_json

from a2e.batching import read_ahead
from a2e.errors import Conflict, InfraError, NotFound, UsageError
from a2e.loopback import is_loopback
from a2e.records.datasets import DatasetVersion, Sample
from a2e.records.edits import ExperimentEdit
from a2e.records.experiments import (
    MAX_TRIALS_IN_BATCH,
    PROJECT_PREFIX,
    Adaptation,
    Experiment,
    ExperimentStatus,
    StopCode,
    Trial,
)
from a2e.records.leases import Lease, LeaseHeld
from a2e.records.monitors import Alert, AlertState, Differences, Monitor, MonitorConfig
from a2e.records.results import ExperimentRow
from a2e.records.scores import FINGERPRINT_CHANGE, MetricInfo, Score, Target
from a2e.records.search import Stats
from a2e.records.studies import experiment_labels, study_of
from a2e.records.summary import Summary
from a2e.records.traces import Page, Session, Trace
from a2e.records.trajectory import Trajectory
from a2e.strict_json import short_bytes, strict_bytes
from a2e.terminal import say
from a2e.text import counted

_AWAY = (502, 503, 504)
_IDS_IN_URL = 100  # Proxies often refuse a URL of over 8 KiB.
_BATCH_BYTES = 2 << 20
_EXPERIMENT_ID = re.compile(r"[0-9a-f]{12}")


@dataclass(frozen=True)
class HeldLease:
    id: str
    lost: asyncio.Event = field(default_factory=asyncio.Event)
    """Set when another runner has taken over, as it may while this machine sleeps. Stop working on the experiment."""


class SeveralExperiments(UsageError):
    """A study was named where one experiment is needed."""

    def __init__(self, name: str, experiments: list[Experiment]) -> None:
        labels = zip(experiments, experiment_labels(experiments), strict=True)
        choices = "".join(f"\n  {each.id} ({label})" for each, label in labels)
        super().__init__(f"{name!r} is a study of {len(experiments)} experiments. Give an id:{choices}")
        self.experiments = experiments


@cache
def tls_context() -> ssl.SSLContext:
    """One context for all clients: building it takes longer than most requests. It honours `SSL_CERT_FILE`."""
    return httpx.create_ssl_context()


def http_client(url: str, **options: Any) -> httpx.AsyncClient:
    """A client for `url` that honours the proxy variables, except on loopback."""
    is_local = is_loopback(url)
    # Plain HTTP on loopback needs no certificates, which are slow to load. This context trusts none.
    is_plain = is_local and url.startswith("http:") and not options.get("follow_redirects")
    trusted = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if is_plain else tls_context()
    return httpx.AsyncClient(base_url=url, verify=trusted, trust_env=not is_local, **options)


class Client:
    """Every write can be repeated without harm, so a server that is away is tried for `patience_s` seconds.

    Raises `NotFound` for an unknown id, `UsageError` for what the server refuses, and `InfraError` when it stays away.
    """

    def __init__(self, base_url: str, *, api_key: str | None = None, patience_s: float = 30) -> None:
        self.base_url = base_url.rstrip("/")
        self.patience_s = patience_s
        self.traceparent: str | None = None
        """Makes the requests part of that trace, in the server's log and its own traces."""
        self._api_key = api_key
        self._idle: list[httpx.AsyncClient] = []
        self.leases: dict[str, HeldLease] = {}
        """Those that `hold_lease` holds through this client, by experiment id."""

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        while self._idle:
            await self._idle.pop().aclose()

    async def request(
        self, method: str, path: str, *, json: object = None, retry: bool = True, **options: Any
    ) -> httpx.Response:
        """Send one request. `json` may hold records, or be serialised already."""
        if json is not None:
            content = json if isinstance(json, bytes) else strict_bytes(json)
            options |= {"content": content, "headers": {"content-type": "application/json"}}
        if self.traceparent:
            options["headers"] = options.get("headers", {}) | {"traceparent": self.traceparent}
        started, pause = time.monotonic(), 0.1
        while True:
            try:
                response = await self._send(method, path, **options)
                if response.status_code not in _AWAY:
                    return self._checked(response)
                cause = _detail(response)
            except httpx.TransportError as error:
                cause = str(error) or type(error).__name__
            if not retry or time.monotonic() - started >= self.patience_s:
                raise InfraError(f"The server at {self.base_url} does not answer ({cause}). Start it: a2e serve")
            if pause == 1.6:
                say(f"Waiting for the server at {self.base_url} ({cause})")
            await asyncio.sleep(pause)
            pause = min(pause * 2, 2)

    async def get(self, path: str, **params: Any) -> Any:
        """The JSON at `path`. Parameters that are `None` are left out."""
        given = {name: value for name, value in params.items() if value is not None}
        return _parsed((await self.request("GET", path, params=given)).content)

    async def pages(self, path: str, **params: Any) -> AsyncIterator[Any]:
        """Every item of a list route, following its cursor."""
        async for page in self.whole_pages(path, **params):
            for item in page:
                yield item

    async def whole_pages(self, path: str, **params: Any) -> AsyncIterator[list[Any]]:
        """The same, a page's items at a time."""
        cursor = None
        while True:
            page = await self.get(path, cursor=cursor, **params)
            yield page["data"]
            if not (cursor := page.get("next_cursor")):
                return

    async def save_spans(self, export_request: bytes, project: str | None = None) -> bytes:
        """Store a serialised OTLP `ExportTraceServiceRequest`, and give the response, which counts refused spans."""
        return await self._export("/v1/traces", export_request, project)

    async def save_logs(self, export_request: bytes, project: str | None = None) -> bytes:
        """As `save_spans`, for an `ExportLogsServiceRequest`."""
        return await self._export("/v1/logs", export_request, project)

    async def _export(self, path: str, export_request: bytes, project: str | None) -> bytes:
        headers = {"content-type": "application/x-protobuf"} | ({"x-project-name": project} if project else {})
        return (await self.request("POST", path, content=export_request, headers=headers)).content

    async def trajectory(self, trace_id: str) -> Trajectory:
        return Trajectory.model_validate(await self.get(f"/v1/traces/{segment(trace_id)}/trajectory"))

    async def trajectories(self, trace_ids: Sequence[str]) -> AsyncIterator[list[Trajectory | None]]:
        """One for each id, in order and in batches of a bounded size. `None` for a trace that is not stored."""
        done = 0
        while done < len(trace_ids):
            found = (await self._read_traces("/v1/trajectories", trace_ids[done : done + _IDS_IN_URL])).content
            batch = Page[Trajectory | None].model_validate_json(found).data
            done += len(batch)
            yield batch

    async def trace_exports(self, trace_ids: Sequence[str]) -> AsyncIterator[list[bytes]]:
        """The same for serialised OTLP requests with their logs attached. A trace that is not stored is empty."""
        done = 0
        while done < len(trace_ids):
            found = await self._read_traces("/v1/trace_exports", trace_ids[done : done + _IDS_IN_URL])
            batch, stream = [], BytesIO(found.content)
            while size := stream.read(8):
                batch.append(stream.read(int.from_bytes(size)))
            done += len(batch)
            yield batch

    async def _read_traces(self, path: str, trace_ids: Sequence[str]) -> httpx.Response:
        try:
            return await self.request("GET", path, params={"trace_id": list(trace_ids)})
        except NotFound:
            raise self.too_old() from None

    async def save_dataset(
        self, name: str, samples: Sequence[Sample], description: str = "", benchmark: str | None = None
    ) -> DatasetVersion:
        """Store the samples as a version of the named dataset, unless it has that version.

        `benchmark` names the benchmark that they are a copy of, as `--dataset` does.
        """
        rows = [sample.model_dump(exclude_defaults=True) for sample in samples]
        body = {"name": name, "description": description, "benchmark": benchmark, "samples": rows}
        response = await self.request("POST", "/v1/datasets/upload", json=body)
        return DatasetVersion.model_validate(response.json()["data"])

    async def samples(self, dataset_id: str, version_id: str) -> list[Sample]:
        pages = self.pages(f"/v1/datasets/{segment(dataset_id)}/samples", version_id=version_id, limit=1000)
        return [Sample.model_validate(sample) async for sample in pages]

    async def create_experiment(self, experiment: Experiment) -> None:
        await self.request("POST", f"/v1/datasets/{segment(experiment.dataset_id)}/experiments", json=experiment)

    async def set_status(
        self, experiment_id: str, status: ExperimentStatus, reason: str | None = None, code: StopCode | None = None
    ) -> None:
        """If this client has lost the experiment's lease, the status stays the new runner's, and `lost` is set."""
        held = self.leases.get(experiment_id)
        body = {"status": status, "status_reason": reason, "stop_code": code, "lease_id": held and held.id}
        try:
            await self.request("PATCH", f"/v1/experiments/{segment(experiment_id)}", json=body)
        except Conflict:
            if held is None:
                raise
            held.lost.set()

    async def add_adaptations(self, experiment_id: str, adaptations: Sequence[Adaptation]) -> None:
        """Add those that the experiment lacks, by model, role, setting and change. It can hold 100."""
        path = f"/v1/experiments/{segment(experiment_id)}/adaptations"
        await self.request("POST", path, json={"adaptations": adaptations})

    async def edit_experiment(self, experiment_id: str, edit: ExperimentEdit) -> Experiment:
        response = await self.request("POST", f"/v1/experiments/{segment(experiment_id)}/edits", json=edit)
        return Experiment.model_validate(response.json()["data"])

    async def delete_experiment(self, experiment_id: str) -> None:
        """Raises `Conflict` while another runner holds it."""
        own = {"lease_id": held.id} if (held := self.leases.get(experiment_id)) else {}
        await self.request("DELETE", f"/v1/experiments/{segment(experiment_id)}", params=own)

    async def experiment(self, experiment_id: str | None = None) -> Experiment:
        """The experiment with that id or name, or at that link to the viewer, or the newest."""
        if experiment_id is None:
            newest = (await self.get("/v1/experiments", limit=1))["data"]
            if not newest:
                raise NotFound("There is no experiment yet. Make one: a2e demo")
            experiment_id = newest[0]["id"]
        experiment_id = linked_experiment(experiment_id) or experiment_id
        try:
            return Experiment.model_validate((await self.get(f"/v1/experiments/{segment(experiment_id)}"))["data"])
        except NotFound:
            if _EXPERIMENT_ID.fullmatch(experiment_id) or not (named := await self._named(experiment_id)):
                raise
        return await self.experiment(named)

    async def study(self, name: str) -> list[Experiment]:
        """The experiments that have begun of the study with that name or id. Empty if there is no such study."""
        rows = [ExperimentRow.model_validate(row) async for row in self.pages("/v1/experiments")]
        return [await self.experiment(row.id) for row in study_of(name, rows)]

    async def experiments(self, name: str | None = None) -> list[Experiment]:
        """All of a study, or else the one that `experiment` finds."""
        try:
            return [await self.experiment(name)]
        except SeveralExperiments as several:
            return several.experiments

    async def _named(self, name: str) -> str | None:
        """The id of the newest experiment of that name. Runs of different set-ups are not stand-ins for each other."""
        if study := await self.study(name):
            if len(study) > 1:
                raise SeveralExperiments(name, study)
            return study[0].id
        rows = [row async for row in self.pages("/v1/experiments") if row["name"] == name]
        newest = {(row["dataset_name"], row["harness"], row["model"]): row["id"] for row in reversed(rows)}
        if len(newest) > 1:
            choices = "; ".join(f"{each} ({', '.join(filter(None, setup))})" for setup, each in newest.items())
            raise UsageError(f"Experiments with different set-ups are named {name!r}. Give an id: {choices}")
        if len(rows) > 1:
            say(f"{len(rows)} experiments are named {name!r}. This is the newest, {rows[0]['id']}.")
        return rows[0]["id"] if rows else None

    async def summary(self, experiment_id: str) -> Summary:
        summary = Summary.model_validate(await self.get(f"/v1/experiments/{segment(experiment_id)}/summary"))
        summary.url = self.link(f"/experiments/{summary.experiment_id}")
        return summary

    async def save_trial(self, trial: Trial) -> None:
        await self.request("POST", f"/v1/experiments/{segment(trial.experiment_id)}/runs", json=trial)

    async def save_trials(self, trials: Sequence[Trial]) -> None:
        """Store trials of one experiment in few requests. A refusal is raised once the rest are stored."""
        refusals: list[UsageError] = []
        for batch in _in_batches(trials):
            if len(batch) > 1:
                path = f"/v1/experiments/{segment(trials[0].experiment_id)}/runs/batch"
                with suppress(UsageError):
                    await self.request("POST", path, json=b'{"trials":[%s]}' % b",".join(text for _, text in batch))
                    continue
            for trial, _ in batch:
                try:
                    await self.save_trial(trial)
                except UsageError as refusal:
                    refusals.append(refusal)
        if refusals:
            raise refusals[0]

    async def trials(self, experiment_id: str, q: str = "") -> AsyncGenerator[Trial, None]:
        """An experiment's trials, with their scores: all, or those that match once their traces are indexed."""
        if q:
            with suppress(NotFound):
                await self.wait_until_indexed(PROJECT_PREFIX + experiment_id)
        pages = self.whole_pages(f"/v1/experiments/{segment(experiment_id)}/runs", limit=250, q=q or None)
        async with aclosing(read_ahead(pages)) as early:
            async for page in early:
                for trial in page:
                    yield Trial.model_validate(trial)
                    await asyncio.sleep(0)

    async def trial_count(self, experiment_id: str) -> int:
        counts = (await self.get(f"/v1/experiments/{segment(experiment_id)}"))["data"]
        return int(counts["successful_run_count"] + counts["failed_run_count"])

    async def save_artifact(self, trial_id: str, name: str, content: bytes) -> None:
        await self.request("PUT", f"/v1/trials/{trial_id}/artifacts/{segment(name)}", content=content)

    async def artifact(self, trial_id: str, name: str) -> bytes:
        return (await self.request("GET", f"/v1/trials/{trial_id}/artifacts/{segment(name)}")).content

    async def save_scores(self, scores: Sequence[Score], metrics: Sequence[MetricInfo] = ()) -> int:
        """Store scores, and the descriptions of their metrics. A description need be sent only once.

        Returns how much that added to the `fingerprint` of their project or experiment.
        """
        response = await self.request("POST", "/v1/scores", json=short_bytes({"scores": scores, "metrics": metrics}))
        return int(response.headers.get(FINGERPRINT_CHANGE, 0))

    async def fingerprint(self, **scope: str) -> int:
        """Of a `project` or an `experiment_id`. It changes with the traces or trials, and with their scores."""
        return int((await self.get("/v1/fingerprint", **scope))["data"])

    async def scores(self, *, project: str) -> AsyncIterator[Score]:
        """The scores of a project's traces."""
        async for score in self.pages("/v1/scores", target="trace", project=project, limit=500):
            yield Score.model_validate(score)

    async def scores_of(self, target: Target, ids: Sequence[str]) -> list[Score]:
        """The scores of these trials, traces or spans."""
        found: list[Score] = []
        for start in range(0, len(ids), _IDS_IN_URL):
            pages = self.pages("/v1/scores", target=target, target_id=list(ids[start : start + _IDS_IN_URL]))
            found += [Score.model_validate(score) async for score in pages]
        return found

    async def metric_descriptions(self) -> dict[str, MetricInfo]:
        """The stored description of each metric, by name."""
        return {info["name"]: MetricInfo.model_validate(info) async for info in self.pages("/v1/metric_descriptions")}

    async def search(self, project: str, q: str = "", **params: Any) -> Page[Trace]:
        """One page of the traces that match. `params` are the route's, such as `limit`, `cursor`, `sort` and `wait`."""
        return Page[Trace].model_validate(
            await self.get(f"/v1/projects/{segment(project)}/traces", q=q or None, **params)
        )

    async def traces(self, project: str, q: str = "", **params: Any) -> AsyncIterator[Trace]:
        """Every trace that matches. With a query, it first waits until the project is indexed."""
        async for page in self.trace_pages(project, q, **params):
            for trace in page:
                yield Trace.model_validate(trace)

    async def trace_pages(self, project: str, q: str = "", **params: Any) -> AsyncIterator[list[Any]]:
        """The same as JSON, a page at a time."""
        if q:
            await self.wait_until_indexed(project)
        path = f"/v1/projects/{segment(project)}/traces"
        async for page in self.whole_pages(path, q=q or None, **{"limit": 500} | params):
            yield page

    async def wait_until_indexed(self, project: str) -> None:
        """Return once no trace waits to be indexed, or as many arrive as are indexed. Says what it waits for."""
        before = None
        while left := (await self.search(project, "spans>0", limit=1, wait=5)).not_indexed:
            if before is not None and left >= before:
                say(f"{counted(left, 'trace')} of {project} are not yet indexed, and may be left out.")
                return
            say(f"Indexing {counted(left, 'more trace')} of {project}…")
            before = left

    async def sessions(self, project: str, q: str = "", **params: Any) -> Page[Session]:
        """One page of the sessions in which a turn matches."""
        page = await self.get(f"/v1/projects/{segment(project)}/sessions", q=q or None, **params)
        return Page[Session].model_validate(page)

    async def stats(self, project: str, q: str = "", by: Sequence[str] = (), **params: Any) -> Stats:
        """`params` are the route's, such as `zone`, `limit` and `wait`."""
        return Stats.model_validate(await self.get(f"/v1/projects/{segment(project)}/stats", q=q, by=by, **params))

    async def differences(self, project: str, q: str = "", **params: Any) -> Differences:
        """What sets the matching traces apart. `params` are the route's, such as `trace_id`."""
        return Differences.model_validate(await self.get(f"/v1/projects/{segment(project)}/differences", q=q, **params))

    async def create_monitor(self, project: str, config: MonitorConfig) -> Monitor:
        response = await self.request("POST", f"/v1/projects/{segment(project)}/monitors", json=config)
        return Monitor.model_validate(response.json()["data"])

    async def monitors(self, project: str | None = None) -> list[Monitor]:
        path = "/v1/monitors" if project is None else f"/v1/projects/{segment(project)}/monitors"
        return [Monitor.model_validate(monitor) async for monitor in self.pages(path)]

    async def change_monitor(self, monitor_id: str, **changes: object) -> Monitor:
        """`changes` are fields of `MonitorConfig`."""
        response = await self.request("PATCH", f"/v1/monitors/{segment(monitor_id)}", json=changes)
        return Monitor.model_validate(response.json()["data"])

    async def delete_monitor(self, monitor_id: str) -> None:
        await self.request("DELETE", f"/v1/monitors/{segment(monitor_id)}")

    async def alerts(self, project: str, **params: Any) -> list[Alert]:
        """The latest first. `params` are the route's: `state` and `monitor`."""
        pages = self.pages(f"/v1/projects/{segment(project)}/alerts", **params)
        return [Alert.model_validate(alert) async for alert in pages]

    async def set_alert_state(self, alert_id: str, state: AlertState) -> Alert:
        response = await self.request("PATCH", f"/v1/alerts/{segment(alert_id)}", json={"state": state})
        return Alert.model_validate(response.json()["data"])

    def link(self, path: str) -> str:
        """The address of a page of the viewer."""
        return self.base_url + path

    def link_note(self) -> str | None:
        """What the user must do before a link opens, if anything."""
        return None

    def too_old(self) -> UsageError:
        """The error to raise when the server lacks a route."""
        return UsageError(f"The server at {self.base_url} is an older A2E. Upgrade it, or restart it.")

    async def _send(self, method: str, path: str, **options: Any) -> httpx.Response:
        # One connection for each request in flight: httpx's shared pool slows as the requests multiply.
        if self._idle:
            http = self._idle.pop()
        else:
            headers = {"authorization": f"Bearer {self._api_key}"} if self._api_key else {}
            http = http_client(self.base_url, headers=headers, timeout=httpx.Timeout(300, connect=10))
        try:
            return await http.request(method, path, **options)
        finally:
            self._idle.append(http)

    def _checked(self, response: httpx.Response) -> httpx.Response:
        if response.is_success:
            return response
        if response.status_code == 404:
            raise NotFound(_detail(response))
        if response.status_code == 409:
            with suppress(ValueError, KeyError, TypeError):
                raise LeaseHeld(Lease.model_validate(response.json()["lease"]))
        kind = Conflict if response.status_code == 409 else UsageError if response.is_client_error else InfraError
        raise kind(f"The server at {self.base_url} answered {response.status_code}: {_detail(response)}")


def linked_experiment(text: str) -> str | None:
    """The id in a link such as a run prints, which is what people copy."""
    link = re.fullmatch(r"https?://[^/]+/experiments/([\w-]+)(?:/trials/\w+)?/?(?:[?#].*)?", text)
    return link[1] if link else None


def segment(text: str) -> str:
    """`text` as one segment of a path, whatever it holds."""
    return quote(text, safe="")


def _in_batches(trials: Sequence[Trial]) -> Iterator[list[tuple[Trial, bytes]]]:
    batch: list[tuple[Trial, bytes]] = []
    size = 0
    for trial in trials:
        text = short_bytes(trial)
        if batch and (size + len(text) > _BATCH_BYTES or len(batch) == MAX_TRIALS_IN_BATCH):
            yield batch
            batch, size = [], 0
        batch.append((trial, text))
        size += len(text)
    if batch:
        yield batch


def _parsed(content: bytes) -> Any:
    try:
        return from_json(content)
    except ValueError:  # The slower parser also takes deep nesting and lone surrogates.
        return loads(content)


def _detail(response: httpx.Response) -> str:
    try:
        if response.headers.get("content-type") == "application/x-protobuf":
            from google.rpc.status_pb2 import Status

            return str(Status.FromString(response.content).message)
        return str(response.json()["detail"])
    except (ValueError, KeyError, TypeError):
        return " ".join(response.text.split())[:300] or response.reason_phrase

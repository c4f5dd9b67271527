"""OTLP over HTTP. Every reply, an error too, comes in the request's own encoding."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from fastapi import APIRouter, Request, Response
from google.protobuf import json_format
from google.protobuf.message import Message
from google.rpc import code_pb2
from google.rpc.status_pb2 import Status
from starlette.requests import ClientDisconnect

from a2e.records.base import Record
from a2e_monitor.signals import LOGS, SPANS, Signal
from a2e_server.ingest import limits, unpack
from a2e_server.ingest.limits import Refused, too_large
from a2e_server.ingest.pipeline import Export
from a2e_server.ingest.queue import IngestQueue, Reservation
from a2e_server.store.sql.database import Unavailable
from a2e_server.web.errors import RETRY_SOON, Problem
from a2e_server.web.otlp_paths import LANGFUSE_PATH, LANGSMITH_PATH

PROTOBUF, JSON = "application/x-protobuf", "application/json"
_STATUS_OF_REASON = {
    **dict.fromkeys(("too_large", "too_many_spans", "too_many_logs", "too_many_values"), 413),
    "unsupported_type": 415,
}


class OtlpStatus(Record):
    """`google.rpc.Status`, which OTLP prescribes for a refusal."""

    code: int
    message: str


_OTLP: dict[str, Any] = {
    "response_class": Response,
    "responses": {
        200: {"description": "OTLP's export response.", "content": {PROTOBUF: {}, JSON: {}}},
        "4XX": {"description": "What is wrong.", "model": OtlpStatus | Problem, "content": {PROTOBUF: {}}},
    },
    "openapi_extra": {"requestBody": {"content": {PROTOBUF: {}, JSON: {}}}},
}

router = APIRouter(tags=["otlp"])
# One thread, so that only one body at a time can grow past its reserved memory while it is unpacked.
_unpacker = ThreadPoolExecutor(1, "a2e-unpack")


@router.post(LANGSMITH_PATH, operation_id="receive_langsmith_traces", **_OTLP)
@router.post(LANGFUSE_PATH, operation_id="receive_langfuse_traces", **_OTLP)
@router.post("/v1/traces", **_OTLP)
async def receive_traces(request: Request) -> Response:
    """Store spans. A 200 means that they are on disk, except those that `partial_success` counts."""
    return await _receive(request, SPANS)


# The operation id is the one that the first release published.
@router.post("/v1/logs", operation_id="discard_logs", **_OTLP)
async def receive_logs(request: Request) -> Response:
    """Store log records, with the same promise as spans. They join their trace, whichever comes first."""
    return await _receive(request, LOGS)


async def _receive(request: Request, signal: Signal) -> Response:
    queue: IngestQueue = request.state.queue
    try:
        with queue.reserve() as memory:
            kind, encoding = _checked_format(request)
            body, json_errors = await _as_protobuf(await _read_body(request, memory), signal, kind, encoding, memory)
            return _reply(request, await queue.save(Export(body, _project(request), json_errors, signal)))
    except Refused as error:
        refusal = Refused(error.reason, str(error).encode(errors="replace").decode())
    except (Unavailable, TimeoutError, ClientDisconnect) as error:
        status = Status(code=code_pb2.UNAVAILABLE, message=str(error) or "The body did not arrive.")
        return _reply(request, status, 503, RETRY_SOON)
    await queue.count_refusal(refusal)
    status = Status(code=code_pb2.INVALID_ARGUMENT, message=str(refusal))
    return _reply(request, status, _STATUS_OF_REASON.get(refusal.reason, 400))


@router.post("/v1/metrics", operation_id="discard_metrics", **_OTLP)
async def discard(request: Request) -> Response:
    """Answered, so that an SDK's default set-up logs no errors, but not kept."""
    async for _ in request.stream():
        pass
    return _reply(request, Status())


def _checked_format(request: Request) -> tuple[str, str]:
    kind, encoding = _media_type(request), request.headers.get("content-encoding", "").strip().lower() or "identity"
    if kind not in (PROTOBUF, "application/protobuf", JSON):
        raise Refused("unsupported_type", f"The Content-Type must be {PROTOBUF} or {JSON}, not {kind[:80]!r}.")
    if encoding not in unpack.ENCODINGS:
        raise Refused("unsupported_type", f"The Content-Encoding must be gzip or deflate, not {encoding[:80]!r}.")
    return kind, encoding


async def _read_body(request: Request, memory: Reservation) -> bytes:
    # Reserve the whole length first, or large bodies that arrive together could each get half way and all fail.
    stated = int(request.headers.get("content-length") or 0)
    if stated > limits.REQUEST_BYTES:
        raise too_large()
    memory.take(stated)
    blocks, size = [], 0
    async with asyncio.timeout(limits.READ_S):
        async for block in request.stream():
            blocks.append(block)
            if (size := size + len(block)) > limits.REQUEST_BYTES:
                raise too_large()
            if not stated:
                memory.take(len(block))
    return b"".join(blocks)


async def _as_protobuf(
    body: bytes, signal: Signal, kind: str, encoding: str, memory: Reservation
) -> tuple[bytes | bytearray, list[str]]:
    """The uncompressed protobuf, and an error for each JSON item that could not be converted."""
    if encoding == "identity" and kind != JSON:
        return body, []
    claimed = max(len(body), unpack.stated_size(body, encoding))
    memory.take(claimed - len(body))
    loop = asyncio.get_running_loop()
    plain, json_errors = await loop.run_in_executor(_unpacker, _unpack, body, signal, encoding, kind)
    memory.take(max(0, len(plain) - claimed))
    return plain, json_errors


def _unpack(body: bytes | bytearray, signal: Signal, encoding: str, kind: str) -> tuple[bytes | bytearray, list[str]]:
    plain = body if encoding == "identity" else unpack.inflate(body, encoding)
    return unpack.json_to_protobuf(plain, signal) if kind == JSON else (plain, [])


def _project(request: Request) -> str | None:
    """Headers are read as Latin-1, while most clients send UTF-8."""
    name = request.headers.get("x-project-name") or request.headers.get("langsmith-project", "")
    try:
        return name.encode("latin-1").decode().strip() or None
    except UnicodeDecodeError:
        return name.strip()


def _media_type(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()


def _reply(request: Request, message: Message, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    if _media_type(request) == JSON:
        return Response(json_format.MessageToJson(message, indent=None), status, headers, JSON)
    return Response(message.SerializeToString(), status, headers, PROTOBUF)

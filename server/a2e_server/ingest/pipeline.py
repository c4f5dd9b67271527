"""From the bytes of OTLP requests to a commit. HTTP and gRPC both reach `ingest` through the queue."""

from collections.abc import Sequence
from typing import NamedTuple

from a2e_monitor.signals import SPANS, Signal
from a2e_server.ingest.decode import Decoded, decode
from a2e_server.ingest.limits import Refused
from a2e_server.ingest.redacting import RuleCache, Unredacted
from a2e_server.store.traces.traces import Traces


class Export(NamedTuple):
    """One export request as protobuf. `json_errors` has an entry for each JSON item that could not be converted."""

    body: bytes | bytearray
    project: str | None = None
    json_errors: Sequence[str] = ()
    signal: Signal = SPANS
    redacted: Decoded | None = None
    """What to store in place of the body, when the request comes back from redaction."""


def ingest(exports: Sequence[Export], traces: Traces, rules: RuleCache) -> list[Decoded | Unredacted | Refused]:
    """Decode and check the requests, then commit all their valid spans and log records in one transaction.

    A request that needs redaction is handed back, so that it is redacted without holding up the others.
    """
    decoded = [export.redacted or _decode(export) for export in exports]
    screened = iter(rules.screen([each for each in decoded if isinstance(each, Decoded)]))
    results = [each if isinstance(each, Refused) else next(screened) for each in decoded]
    groups = [(result, group) for result in results if isinstance(result, Decoded) for group in result.groups]
    conflicts = traces.save([group for _, group in groups]) if groups else []
    for (result, group), conflicting_ids in zip(groups, conflicts, strict=True):
        result.record_commit(group, conflicting_ids)
    return results


def _decode(export: Export) -> Decoded | Refused:
    try:
        decoded = decode(export.body, export.project, export.signal)
    except Refused as error:
        return error
    if errors := export.json_errors:
        message = f"A {export.signal.noun} is refused: {errors[0]}"
        decoded.reject(f"bad_{export.signal.word}", message, export.project, len(errors))
    return decoded

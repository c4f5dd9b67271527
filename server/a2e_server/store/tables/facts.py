"""The table of facts for each trace, with its indexes. All of it is derived, and written only under `traces.LOCK`.

A trace's rows are current only while its `traces.facts_key` is the server's cache key. The full-text index,
`trace_words`, differs between the databases, so only the migration and `traces/facts/words.py` know it.
"""

from sqlalchemy import BigInteger, Boolean, Column, Double, Index, LargeBinary, Table, Text

from a2e_server.store.sql.columns import AnyJson, AnyText, RowId, SortedText
from a2e_server.store.sql.database import metadata

# Stands for an unknown figure, so that a figure can be a sort key. No figure is negative.
UNKNOWN = -1
# Charts load and cache facts by periods of this length, so a new trace makes them read only its own period again.
PERIOD_US = 3 * 3600 * 10**6
FIGURES = ("latency", "tokens", "cost", "model_calls", "tool_calls", "tool_errors", "spans")

trace_facts = Table(
    "trace_facts",
    metadata,
    Column("trace", RowId, primary_key=True, autoincrement=False),
    Column("project_id", BigInteger, nullable=False),
    Column("received_ns", BigInteger, nullable=False, doc="The version of the trace from which they were read."),
    Column("cache_key", BigInteger, nullable=False, doc="A checksum of the reader's version and prices."),
    Column("revision", BigInteger, nullable=False, doc="Rises within a project with each write of facts."),
    Column("is_listed", Boolean, nullable=False, doc="False for a trace of an agent's own plumbing."),
    Column("case_key", BigInteger, nullable=False, doc="Shared by traces that are not independent; > 0 for a session."),
    Column("start", BigInteger, nullable=False, doc="In microseconds since 1970."),
    *(Column(name, Double, nullable=False) for name in FIGURES),
    Column("tool_outcomes", Double, nullable=False, doc="The tool calls that are known to have succeeded or failed."),
    Column("has_error", Boolean, nullable=False),
    Column("is_cut", Boolean, nullable=False, doc="Whether `input` or `output` is only the start."),
    Column("data", AnyJson, nullable=False, doc="The rest of its `Facts`, without scores."),
    Column("input", AnyText),
    Column("output", AnyText),
    *(Index(f"ix_trace_facts_{name}", "project_id", name, "trace") for name in ("revision", "start", *FIGURES[:3])),
)
_UNLISTED = ~trace_facts.c.is_listed
Index("ix_trace_facts_unlisted", trace_facts.c.project_id, sqlite_where=_UNLISTED, postgresql_where=_UNLISTED)

trace_values = Table(
    "trace_values",
    metadata,
    Column("trace", BigInteger, primary_key=True),
    Column("field", SortedText, primary_key=True),
    Column("value", SortedText, primary_key=True),
    Column("project_id", BigInteger, nullable=False),
    Column("number", Double, doc="A tool's calls or errors, or a metadata value as a number."),
    Index("ix_trace_values_value", "project_id", "field", "value", "trace"),
    sqlite_with_rowid=False,
)

trace_scores = Table(
    "trace_scores",
    metadata,
    Column("trace", BigInteger, primary_key=True),
    Column("place", BigInteger, primary_key=True),
    Column("project_id", BigInteger, nullable=False),
    Column("name", SortedText, nullable=False),
    Column("source", SortedText, nullable=False),
    Column("version", Double, nullable=False),
    Column("value", Double),
    Column("label", SortedText, nullable=False),
    Column("is_boolean", Boolean, nullable=False),
    Column("is_of_session", Boolean, nullable=False, doc="A vote on a session counts once, with its first trace."),
    Index("ix_trace_scores_value", "project_id", "name", "value", "trace"),
    sqlite_with_rowid=False,
)

trace_texts = Table(
    "trace_texts",
    metadata,
    Column("trace", RowId, primary_key=True, autoincrement=False),
    Column("text", LargeBinary, nullable=False, doc="Its passages, and its terms in `trace_words`, under zstd."),
    Column("trajectory", LargeBinary, doc="The trajectory of a trial or a long trace, as JSON under zstd."),
    Column("steps", LargeBinary, doc="A long trace's steps, likewise."),
)

# A row stays until its project goes, so the largest revision of a project never falls.
fact_periods = Table(
    "fact_periods",
    metadata,
    Column("project_id", BigInteger, primary_key=True),
    Column("period", BigInteger, primary_key=True, doc="`start // PERIOD_US`, which is -1 for traces without a time."),
    Column("revision", BigInteger, nullable=False, doc="That of the last change to the period's facts."),
    sqlite_with_rowid=False,
)

saved_views = Table(
    "saved_views",
    metadata,
    Column("project_id", BigInteger, primary_key=True),
    Column("name", AnyText, primary_key=True),
    Column("data", Text, nullable=False),
)

"""The `a2e` command: a lazy table of subcommands, and the one place where an error becomes an exit code."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from typing import TYPE_CHECKING

from a2e import private_server
from a2e.errors import A2EError, UsageError

# Libraries are imported only once a private server has begun to start, because the command will wait for that.
if TYPE_CHECKING:
    from cyclopts import App, CycloptsError

# Only the chosen command is imported, so each line carries the help that `a2e --help` shows.
GROUPS = {
    "Get started": {
        "demo": ("a2e_task.commands.demo:demo", "Try an alert, a gate and a study on scripted agents, with no key."),
        "serve": ("a2e_server.commands.serve:serve", "Receive traces, and serve the REST API and the viewer."),
        "doctor": ("a2e_task.commands.doctor:doctor", "Check the set-up and suggest fixes."),
        "version": ("a2e.cli:show_version", "Print A2E's version."),
    },
    "Watch an agent in production": {
        "search": ("a2e_eval.commands.search:search", "Find traces by their words and fields."),
        "stats": ("a2e_eval.commands.stats:stats", "Show a project's errors, latency, cost and scores, by group."),
        "sql": ("a2e_eval.commands.sql:sql", "Query a project's traces, calls and scores with SQL."),
        "monitor": ("a2e_server.commands.monitor:app", "Score live traffic, and alert when it gets worse."),
        "redaction": ("a2e_server.commands.redaction:app", "Set what the server redacts in a project's traces."),
        "mcp": ("a2e_eval.commands.mcp:mcp", "Let a coding agent read traces, as an MCP server on stdio."),
    },
    "Test an agent, or run a study": {
        "dataset": ("a2e_task.commands.dataset:app", "Make a dataset from traces or documents."),
        "run": ("a2e_task.commands.run:run", "Run agents on a dataset and score them."),
        "show": ("a2e_eval.commands.show:show", "Show an experiment's summary."),
        "compare": (
            "a2e_eval.commands.compare:compare",
            "Say whether one experiment, or release, is better than another.",
        ),
        "gate": ("a2e_eval.commands.gate:gate", "Decide whether an experiment may ship, as an exit code."),
    },
    "Score and label": {
        "eval": ("a2e_eval.commands.evaluate:evaluate", "Score a stored experiment or project."),
        "labels": ("a2e_eval.commands.labels:app", "Collect people's labels, and measure a judge against them."),
    },
    "Share and reproduce": {
        "report": (
            "a2e_eval.commands.report:report",
            "Write results as one file to share, which opens with no server.",
        ),
        "export": ("a2e_eval.commands.export:export", "Write a bundle, scores as CSV, or tables as Parquet."),
        "import": ("a2e_task.commands.importing:importing", "Import traces, sessions, evaluation logs or a bundle."),
        "validate-bundle": ("a2e_eval.commands.validate:validate_bundle", "Check that a bundle is whole."),
        "replay": ("a2e_task.commands.replay:replay", "Check a bundle's scores, or run it again with no model."),
    },
    "Manage what is stored": {
        "list": ("a2e_task.commands.listing:listing", "List datasets, harnesses, evaluators, experiments or projects."),
        "edit": ("a2e_task.commands.managing:edit", "Rename an experiment, tag it or give it a note."),
        "delete": ("a2e_task.commands.managing:delete", "Delete experiments, traces, projects or datasets."),
        "keys": ("a2e_server.commands.keys:app", "Create, list and revoke the server's API keys."),
        "db": ("a2e_server.commands.db:app", "Back up, restore or move the store."),
    },
}
COMMANDS = [name for commands in GROUPS.values() for name in commands]
# These spend a second on imports, and then need a server.
_SLOW_TO_LOAD = ("run", "eval", "export", "import")
_NO_PRIVATE_SERVER = ("--base-url", "--help", "-h", "--list", "--list-parts")
INTERRUPTED = 130
READER_GONE = 141  # What a shell reports for a program that SIGPIPE ends.


def show_version(*, json: bool = False) -> None:
    """Print A2E's version.

    Args:
        json: Print it as JSON.
    """
    print(f'{{"version": "{_version()}"}}' if json else f"a2e {_version()}")


def _version() -> str:
    from importlib.metadata import version

    return version("a2e")


def build_app() -> "App":
    from cyclopts import App, Group, Parameter

    app = App(
        name="a2e",
        help="A2E, the Agent Auditing Engine: what did this agent really do, and is the new version better?",
        version=_version,
        default_parameter=Parameter(negative=()),
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    for place, (title, commands) in enumerate(GROUPS.items()):
        group = Group(title, sort_key=place)
        for position, (name, (path, summary)) in enumerate(commands.items()):
            app.command(path, name=name, help=summary, group=group, sort_key=position)
    app["--help"].group = app["--version"].group = Group("Options", sort_key=len(GROUPS))
    return app


def main(arguments: Sequence[str] | None = None) -> None:
    """Run one command and exit: 0 done, 1 a check failed, 2 wrong use or input, 3 infrastructure."""
    # Imports and records make many objects and little cyclic garbage. The default of 700 collects far too often.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)  # Skips the collections with which Python would end.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Escape characters that the locale cannot encode.
    try:
        with private_server.started_early() if arguments is None and _may_need_server(sys.argv[1:]) else nullcontext():
            code = _run(arguments)
        sys.stdout.flush()
    except A2EError as error:
        print(f"a2e: {error}", file=sys.stderr)
        code = error.exit_code
    except BrokenPipeError:  # As in `a2e show --json | head`. Python flushes stdout once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = READER_GONE
    except KeyboardInterrupt:
        code = INTERRUPTED
    sys.exit(code or 0)


def _run(arguments: Sequence[str] | None) -> int | None:
    from cyclopts import CycloptsError

    try:
        code: int | None = build_app()(arguments, exit_on_error=False, print_error=False)
    except CycloptsError as error:
        raise UsageError(_wrong_use(error)) from None
    return code


def _may_need_server(words: Sequence[str]) -> bool:
    flags = {word.partition("=")[0] for word in words}
    return bool(words) and words[0] in _SLOW_TO_LOAD and flags.isdisjoint(_NO_PRIVATE_SERVER)


def _wrong_use(error: "CycloptsError") -> str:
    """The argument parser's message, reworded where it speaks of tokens."""
    from cyclopts.exceptions import RepeatArgumentError, UnusedCliTokensError

    commas = "Several values take commas and no spaces, as in --agent agno,langgraph."
    if isinstance(error, UnusedCliTokensError):
        usage = " ".join(["a2e", *(error.command_chain or ()), "--help"])
        after_comma = any(word.endswith(",") for word in error.root_input_tokens or ())
        stray = " ".join(error.unused_tokens or ())
        return f"No flag takes {stray!r}. {commas if after_comma else f'To see the flags, run: {usage}'}"
    return f"{error} {commas}" if isinstance(error, RepeatArgumentError) else str(error)

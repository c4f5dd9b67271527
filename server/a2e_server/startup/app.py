"""Assembles the FastAPI app: routes, OTLP receivers, the store and background threads."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fastapi import Depends, FastAPI

from a2e.self_tracing import SelfTracing
from a2e.settings import load_settings
from a2e_server.access.http import KeyGuard
from a2e_server.access.keys import KeyCache
from a2e_server.api import health
from a2e_server.api.dependencies import LONG_READS
from a2e_server.api.routers import ROUTERS
from a2e_server.ingest.queue import IngestQueue
from a2e_server.ingest.redacting import RuleCache
from a2e_server.jobs.dispatcher import Dispatcher, JobSettings
from a2e_server.jobs.folder import AgentsFolder
from a2e_server.monitors.supervisor import ScorerSettings, Supervisor
from a2e_server.observability.logs import LogFormat
from a2e_server.observability.readiness import Readiness
from a2e_server.observability.requests import RequestMetrics, RequestObserver
from a2e_server.startup.maintenance import Maintenance
from a2e_server.store import Store, open_store
from a2e_server.web.activity import Activity
from a2e_server.web.errors import Problem, handle_errors
from a2e_server.web.guard import RequestGuard
from a2e_server.web.listening import is_loopback
from a2e_server.web.parameters import refuse_unknown_parameters
from a2e_server.web.viewer import Viewer


@dataclass(frozen=True)
class Options:
    host: str = "localhost"
    grpc_port: int = 0
    retention_days: float | None = None
    own_url: str = ""
    """Where a process on this machine reaches the server."""
    max_jobs: int = 0
    agents_dir: str | None = None
    log_format: LogFormat = "text"
    otlp_endpoint: str | None = None
    drain_seconds: int = 0
    scores_monitors: bool = False
    is_private: bool = False
    """Whether it serves one command. Nobody else waits for its index, so background work never slows that command."""


def create_app(options: Options, store: Store | None = None) -> FastAPI:
    """Nothing is opened until the app starts. It closes `store` when it ends; without one it opens its own."""
    activity, meter, tracing = Activity(), RequestMetrics(), SelfTracing(options.otlp_endpoint, "a2e-server")

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[dict[str, Any]]:
        async with AsyncExitStack() as stack:
            stack.callback(tracing.close)
            opened = store or open_store(load_settings())
            stack.callback(opened.close)
            queue = IngestQueue(opened.traces, activity, RuleCache(opened.database))
            stack.enter_context(
                Maintenance(opened, activity, options.retention_days, only_when_idle=options.is_private)
            )
            stack.push_async_callback(queue.close)
            access = KeyCache(opened.database)
            if options.grpc_port:
                from a2e_server.ingest.grpc_receiver import grpc_receiver

                await stack.enter_async_context(grpc_receiver(queue, access, options.host, options.grpc_port))
            app.state.dispatcher = dispatcher = Dispatcher(opened.database, _job_settings(options))
            stack.enter_context(dispatcher)
            if options.scores_monitors:
                own = ScorerSettings(
                    agents_dir=options.agents_dir, viewer_url=options.own_url, log_format=options.log_format
                )
                stack.enter_context(Supervisor(opened.database, own))
            yield {"store": opened, "queue": queue, "access": access, "meter": meter, "dispatcher": dispatcher}

    app = FastAPI(
        title="A2E",
        version=health.VERSION,
        lifespan=lifespan,
        dependencies=[Depends(refuse_unknown_parameters)],
        # Their pages load scripts from the internet.
        docs_url=None,
        redoc_url=None,
        responses={"4XX": {"model": Problem, "description": "What is wrong, in one line."}},
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.readiness, app.state.long_reads = Readiness(), asyncio.Semaphore(LONG_READS)
    for router in ROUTERS:
        app.include_router(router)
    app.router.default = Viewer()
    handle_errors(app)
    app.add_middleware(KeyGuard)
    app.add_middleware(RequestGuard, on_loopback=is_loopback(options.host), activity=activity)
    app.add_middleware(RequestObserver, meter=meter, tracing=tracing)
    return app


def _job_settings(options: Options) -> JobSettings:
    agents = AgentsFolder(Path(options.agents_dir) if options.agents_dir else None)
    return JobSettings(options.own_url, load_settings().data, agents, options.max_jobs, options.otlp_endpoint)

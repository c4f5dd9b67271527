"""Importing uploaded files, with the readers and the steps of `a2e import`."""

import asyncio
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Annotated

from fastapi import Form, Request, UploadFile

from a2e.errors import UsageError
from a2e.records.imports import Imported
from a2e.records.traces import One
from a2e.strict_json import strict
from a2e_server.web.bodies import MIB, record_router

if TYPE_CHECKING:
    from a2e_monitor.formats.found import Found

MAX_UPLOAD = 64 * MIB
MAX_UNPACKED = 256 * MIB

router = record_router("imports", MAX_UPLOAD)
# One thread, so that only one upload at a time is unpacked.
_reader = ThreadPoolExecutor(1, "a2e-import")


@router.post("/imports")
async def import_files(
    request: Request,
    file: list[UploadFile],
    project: Annotated[
        str, Form(description="For traces. Default: the one that they name, else the first file's.")
    ] = "",
) -> One[Imported]:
    """Store traces, sessions or evaluation logs, each told by its content. If one file is bad, none is stored."""
    from a2e_monitor.formats.saving import save
    from a2e_server.web.own_client import OwnClient

    found = await asyncio.get_running_loop().run_in_executor(_reader, _read, file, strict(project).strip() or None)
    async with OwnClient(request) as client:
        return One(data=await save(found, client))


def _read(uploads: list[UploadFile], project: str | None) -> "Found":
    from a2e_monitor.formats.files import File, gunzipped, stem_of
    from a2e_monitor.formats.reading import read_files

    names = [strict(upload.filename or "upload") for upload in uploads]

    def files() -> Iterator[File]:
        total = 0
        for name, upload in zip(names, uploads, strict=True):
            file = File(name, gunzipped(upload.file.read(), name, MAX_UNPACKED), limit=MAX_UNPACKED)
            total += file.size
            if total > MAX_UNPACKED:
                raise UsageError(f"The files unpack to more than {MAX_UNPACKED // MIB} MiB. Use `a2e import`.")
            yield file

    return read_files(files(), project, stem_of(names[0]))

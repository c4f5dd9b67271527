"""Studies: the experiments of one run, read together."""

from urllib.parse import quote

from fastapi import Request

from a2e.records.study_report import StudyReport
from a2e_server.api.dependencies import IN_TURN, StoreDep
from a2e_server.web.bodies import record_router

router = record_router("studies")


@router.get("/studies/{study:path}/report", dependencies=[IN_TURN])
def get_study_report(store: StoreDep, request: Request, study: str) -> StudyReport:
    """The leaderboard, costs, subsets, process metrics, variance and common failures. `study` is a name or an id."""
    from a2e_eval.studies.report import build_report
    from a2e_server.experiments.data import load_study

    experiments = load_study(store, study)
    lineage = experiments[0].experiment.lineage
    report = build_report(lineage.study or study, experiments)
    report.id = lineage.study_id or study
    report.url = f"{request.base_url}studies/{quote(report.id, safe='')}"
    return report

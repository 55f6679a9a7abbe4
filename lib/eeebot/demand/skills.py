"""Demand from `skill-evals`: a skill that does harm is a defect, until it is changed."""

from eeebot.base.paths import is_within
from eeebot.base.text import digest
from eeebot.settings import skills
from eeebot.state import skill_results
from eeebot.state.instance import Instance
from eeebot.state.records import Demand


def gather(instance: Instance) -> list[Demand]:
    results = skill_results.read(instance.store.snapshot())
    harmful = {name: result for name, result in results.items() if result["verdict"] == "harms"}
    versions = skills.versions(instance.repository, instance.tip()) if harmful else {}
    return [
        _demand(name, result)
        for name, result in harmful.items()
        if versions.get(name) == result["folder"]
        and is_within(f"{skills.FOLDER}/{name}", instance.settings()["surface"])
    ]


def _demand(name: str, result: skill_results.Result) -> Demand:
    evidence = [
        f"{skills.FOLDER}/{name}/{skills.SKILL_FILE} misleads: {result['reason']}.",
        *(f"Worse at: {task}" for task in result.get("worse_at", [])),
        "Correct its instructions, or delete that file. Its cases may not be changed.",
    ]
    return Demand(
        id=f"defect-{digest('skill', name)}",
        kind="defect",
        title=f"The skill {name} does harm",
        source=skill_results.FILE,
        evidence="\n".join(evidence),
        fingerprint=digest(result["folder"]),
    )

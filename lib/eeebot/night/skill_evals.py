"""The job `skill-evals`: runs each changed skill's cases with and without it."""

from eeebot.base import clock
from eeebot.base.errors import EeebotError
from eeebot.base.files import read_json, remove_tree, write_json
from eeebot.base.progress import Progress
from eeebot.base.text import count, one_line
from eeebot.checks.authorship import loop_wrote_file
from eeebot.night import shift, trials
from eeebot.night.trials import Attempt, Bench
from eeebot.runners.sandbox import Sandbox
from eeebot.settings import skills
from eeebot.settings.skills import Cases, Skill
from eeebot.state import skill_results
from eeebot.state.instance import Instance
from eeebot.state.skill_results import Result, Verdict

JOB = "skill-evals"


@shift.job(JOB)
def run(instance: Instance, this: shift.Shift) -> str:
    versions = skills.versions(instance.repository, instance.tip())
    before = skill_results.read(instance.store.snapshot())
    # What did harm stays on record, since it may come back, and under another name.
    results = {name: r for name, r in before.items() if name in versions or r.get("withheld")}
    news = {name: "is gone" for name in before if name not in results}
    try:
        for name, version in versions.items():
            if name not in results or results[name]["folder"] != version:
                result = _evaluate(instance, this, name, version)
                was_withheld = skill_results.is_withheld(instance, before, name, version)
                results[name] = with_standing(result, was_withheld)
                news[name] = _told(results[name])
    finally:  # An outage keeps the skills that are done.
        if news:
            this.commit(
                ", ".join(f"{name} {told.partition(':')[0]}" for name, told in news.items()),
                lambda edit: edit.put(skill_results.FILE, {"skills": results}),
                {"Skills:": "; ".join(f"{name} {told}" for name, told in news.items())},
            )
    remove_tree(instance.private / JOB)
    unchanged = f"no change in {count(len(versions), 'skill')}" if versions else "no skills"
    return "\n  ".join(f"{name} {told}" for name, told in news.items()) or unchanged


def with_standing(result: Result, was_withheld: bool) -> Result:
    """Once a skill has done harm, only a measurement in which it does no worse brings it back."""
    is_cleared = "comparison" in result and result["comparison"]["difference"] >= 0
    if result["verdict"] == "harms" or (was_withheld and not is_cleared):
        return result | {"withheld": True}
    return result


def _evaluate(instance: Instance, this: shift.Shift, name: str, version: str) -> Result:
    repository = instance.repository
    files = skills.files_of(repository, name, version)
    path = next(filter(skills.is_cases, files), None)
    try:
        skill = skills.load(repository, instance.cache, name, version)
        if path is None:
            return _result(version, "untested", f"it has no {skills.CASES_FILE}")
        cases = skills.parse_cases(path, repository.read(files[path]))
    except EeebotError as error:
        return _result(version, "invalid", str(error))
    result = _measure(instance, this, skill, version, cases)
    result["cases_by"] = "loop" if loop_wrote_file(instance, instance.tip(), path) else "person"
    return result


def _measure(
    instance: Instance, this: shift.Shift, skill: Skill, version: str, cases: Cases
) -> Result:
    Sandbox(instance.repository).require()
    # Attempts are kept as they end, so that a run can go on where the last one had to stop.
    folder = instance.private / JOB / version
    if not (commit := read_json(folder / "commit.json")):
        write_json(folder / "commit.json", commit := instance.tip())
    sides: dict[bool, list[Attempt]] = {True: [], False: []}
    worse_at, void = [], []
    for number, case in enumerate(cases["cases"], 1):
        bench = Bench(instance, commit, skill, case)
        if bench.passes_untouched():
            void.append(str(number))
            continue
        for trial in range(cases["trials"]):
            for with_skill, attempts in sides.items():  # In turn, so that drift favours neither.
                file = folder / f"{number}-{trial}-{with_skill}.json"
                if not file.exists():
                    with Progress(JOB, skill["name"]) as progress:
                        model, saved = this.model("executor"), folder / "transcript.json"
                        write_json(file, bench.attempt(model, with_skill, saved, progress))
                attempts.append(read_json(file))
        ours, theirs = (sum(a["passed"] for a in s[-cases["trials"] :]) for s in sides.values())
        worse_at += [one_line(case["task"])] if ours < theirs else []
    left_out = f"left out, for passing with no work done: case {', '.join(void)}" if void else ""
    if not sides[True]:
        return _result(version, "untested", left_out)
    found = trials.compare(sides[True], sides[False], len(cases["cases"]) - len(void))
    reason = (
        f"{found['with_skill']['passed']} of {found['trials']} attempts passed with it, and "
        f"{found['without']['passed']} of {found['trials']} without"
    )
    result = _result(version, trials.verdict(found), "; ".join(filter(None, (reason, left_out))))
    result["comparison"] = found
    return result | {"worse_at": worse_at} if worse_at else result


def _result(version: str, verdict: Verdict, reason: str) -> Result:
    reason = one_line(reason, 400)
    return Result(folder=version, verdict=verdict, reason=reason, evaluated=clock.stamp())


def _told(result: Result) -> str:
    verdict = {"helps": "helps", "harms": "does harm", "unclear": "makes no clear difference"}.get(
        result["verdict"], f"is {result['verdict']}"
    )
    withheld = " and is withheld" if result.get("withheld") else ""
    own = " (the loop wrote its cases)" if result.get("cases_by") == "loop" else ""
    return f"{verdict}{withheld}{own}: {result['reason']}"

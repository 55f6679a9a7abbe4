"""The source `checks`: the old findings of each linter in `gate.checks`, a batch to a file."""

from collections import Counter, defaultdict

from eeebot.base.errors import EeebotError
from eeebot.base.text import count, one_line
from eeebot.checks import project
from eeebot.runners import table
from eeebot.state.findings import Found
from eeebot.state.records import Target
from eeebot.survey.sweep import MAX_BATCH, Sweep


def find(sweep: Sweep) -> list[Found] | None:
    linters = [c for c in project.linters(sweep.settings["gate"]) if c["format"] == "lines"]
    by_file: defaultdict[tuple[str, str], list[project.Found]] = defaultdict(list)
    for linter in linters:
        sweep.progress.doing = f"running {linter['name']}"
        try:
            for each in project.findings(sweep.checks, linter, sweep.tip):
                by_file[linter["name"], each.path].append(each)
        except EeebotError as error:
            sweep.errors.append(error)
    # The loop may not change existing tests. A file that one batch clears comes first.
    batches = {
        (name, path): _batch(found)
        for (name, path), found in sorted(by_file.items(), key=lambda e: len(e[1]) > MAX_BATCH)
        if path and sweep.may_change(path) and not table.belongs_to_tests(path)
    }
    targets = [
        Target(source="checks", subject=name, path=path, items=sorted(each.text for each in batch))
        for (name, path), batch in batches.items()
    ]
    commands = {linter["name"]: linter["run"] for linter in linters}
    found = []
    for key, target in sweep.identify("checks", targets).items():
        name, path = target["subject"], target["path"]
        lines = [one_line(each.shown, 300) for each in batches[name, path]]
        title = f"Mend {count(len(lines), 'finding')} of {name} in {path}"
        evidence = "\n".join([f"`{one_line(commands[name])}` finds:", *lines])
        found.append(Found(id=key, title=title, target=target, evidence=evidence))
    return found if linters else None


def _batch(found: list[project.Found]) -> list[project.Found]:
    """Findings of one kind go together, since they are reviewed as one."""

    def kind(each: project.Found) -> str:
        return each.text.partition(" ")[0]

    sizes = Counter(map(kind, found))
    chosen = sorted(found, key=lambda each: (-sizes[kind(each)], kind(each)))[:MAX_BATCH]
    return sorted(chosen, key=lambda each: each.line or 0)

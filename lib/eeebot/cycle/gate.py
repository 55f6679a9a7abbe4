"""Stage 5: put the cycle's work on main's tip, and have the `pre-merge-commit` hook judge it."""

from eeebot.base.progress import Progress
from eeebot.cycle import objections
from eeebot.cycle.step import Step, ending, stage
from eeebot.gate.verdicts import headline, proof_line, request_for
from eeebot.git import keeping
from eeebot.githooks import hooks
from eeebot.selfpatch import harness
from eeebot.state.flight import Flight
from eeebot.state.instance import Instance
from eeebot.state.records import Cycle


@stage("gate")
def run(instance: Instance, flight: Flight) -> Step:
    cycle = flight.cycle()
    with harness.code_for(instance, cycle["demand"]) as code:
        return _gate(code, cycle)


def _gate(code: Instance, cycle: Cycle) -> Step:
    repository, tip = code.repository, code.tip()
    ours = repository.changes(cycle["executor"]["base"], cycle["executor"]["commit"])
    tree = repository.edit_tree(tip, {path: change.new for path, change in ours.items()})
    # Any other difference means that someone else has changed the same paths.
    on_tip = repository.changes(tip, tree)
    if clashes := sorted(path for path in ours | on_tip if ours.get(path) != on_tip.get(path)):
        return ending("interrupted", f"{clashes[0]} changed on {code.main} during the cycle")
    with Progress("gate", "running the hook"):
        request = request_for(cycle["demand"], tip, tree)
        objection = cycle["executor"].get("objection")
        if "harness_files" in cycle["demand"]:  # Nothing is merged, so there is no hook to run.
            from eeebot.gate.judge import judge

            verdict = objections.held(judge(code, request), objection)
        else:
            if tip != cycle["executor"]["base"]:  # Otherwise the cycle's branch holds this tree.
                keeping.keep(repository, cycle["id"], tree)
            verdict = objections.held(hooks.run(code, request), objection)
            hooks.note(repository, cycle | {"gate": verdict})
    if verdict["result"] == "green":
        line = "; ".join(filter(None, (headline(verdict), proof_line(verdict))))
        return Step(f"green: {line}", {"gate": verdict})
    if verdict["result"] == "needs_person":
        return Step(f"needs a person: {headline(verdict)}", {"gate": verdict})
    blocked = ending("blocked", headline(verdict), {"gate": verdict})
    return blocked._replace(line=f"red ({verdict['findings'][0]['rule']}): {blocked.line}")

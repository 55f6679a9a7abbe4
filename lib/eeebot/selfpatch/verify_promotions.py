"""The job `verify-promotions`: gate each candidate again, once a run, until it has three passes."""

from eeebot.base.files import write_json
from eeebot.base.progress import Progress
from eeebot.gate.judge import judge
from eeebot.gate.verdicts import headline
from eeebot.git import messages
from eeebot.selfpatch import promoting
from eeebot.selfpatch.promoting import PASSES_NEEDED
from eeebot.state import promotions
from eeebot.state.instance import Instance
from eeebot.state.promotions import Promotion
from eeebot.state.store import Edit


def run(instance: Instance) -> str:
    waiting = promotions.waiting(instance.store.snapshot())
    return "; ".join(_verify(instance, each) for each in waiting) or "no candidate waits"


def _verify(instance: Instance, promotion: Promotion) -> str:
    name = promotion["cycle"]
    try:
        passes = _passes_after_one_more(instance, name)
    except promoting.UnfitError as error:
        return promoting.fail(instance, promotion, f"verification failed, since {error}")
    is_verified = passes >= PASSES_NEEDED
    line = f"{name} passed verification {passes} of {PASSES_NEEDED}"

    def change(edit: Edit) -> str:
        if promotions.read(edit, name) == promotion:  # A person may have decided meanwhile.
            counted = promotion | {"passes": passes}
            promotions.put(edit, counted | {"status": "verified" if is_verified else "candidate"})
        return messages.compose(line, {"Candidate:": promotion["title"]}, cycle=name)

    instance.store.update(change)
    return f"{line}, and waits for `eeebot promote {name}`" if is_verified else line


def _passes_after_one_more(instance: Instance, name: str) -> int:
    with promoting.rebuilt(instance, name) as (code, request):
        if (passes := promoting.passes_of(instance, name, request)) >= PASSES_NEEDED:
            return passes
        with Progress("verify", f"gating {name} again"):
            verdict = judge(code, request)
    if verdict["result"] == "red":  # A person promotes it in any case.
        raise promoting.UnfitError(headline(verdict))
    write_json(promoting.passes_file(instance, name), {"request": request, "passes": passes + 1})
    return passes + 1

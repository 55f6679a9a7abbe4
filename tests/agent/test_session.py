from itertools import pairwise

from eeebot.agent.session import Session
from support.scripted_model import call, together

RUN = call("run", command="make")


def session():
    start = [{"role": "system", "content": "Work."}, {"role": "user", "content": "Task."}]
    return Session(base="", tree="", task="Task.", messages=start)


def output(name):
    return {"role": "tool", "tool_call_id": "call_1", "content": f"Head.\n{name} {'x' * 6000}"}


def test_old_output_is_folded_in_rare_steps_and_stays_in_the_transcript():
    run, requests = session(), []
    for step in range(36):
        run.messages += [RUN, output(f"step {step}")]
        run.fold()
        requests.append(run.request())
        assert requests[-1][-1] == output(f"step {step}")

    folds = sum(later[: len(earlier)] != earlier for earlier, later in pairwise(requests))
    assert 0 < folds <= 6
    assert max(len(str(request)) for request in requests) < 60_000
    assert "step 0 " in str(run.messages) and "step 0 " not in run.in_view()


def test_output_that_the_model_has_yet_to_see_is_neither_folded_nor_in_view():
    run = session()
    run.messages += [together(*[RUN] * 9), *(output(f"part {n}") for n in range(9))]

    run.fold()

    assert run.request() == run.messages and "part 0" not in run.in_view()

import os
import sys
from pathlib import Path

import pytest
import yaml

from eeebot.base.errors import EeebotError
from eeebot.host import exits, schedule
from eeebot.host.kubernetes import Cluster, manifests
from support import git_servers
from support.project import FIX, Project, eeebot, refusal, run
from support.remotes import STATE, merges, share

CLUSTER = Cluster("eeebot:1", [], 2048, 2)
SHOP = "https://git.example.com/team/Shop.git"


def test_every_job_of_the_schedule_is_there_for_each_repository():
    long = f"git@git.example.com:team/{'very_long.' * 9}git"
    text = eeebot(
        "kubernetes", SHOP, long, f"b={SHOP}", "--image", "i", "--without", "curate"
    ).stdout
    made = {each["metadata"]["name"]: each for each in yaml.safe_load_all(text)}

    wanted = {f"eeebot-shop-{job.name}" for job in schedule.jobs() if job.name != "curate"}
    assert {name for name in made if name.startswith("eeebot-shop-")} == wanted
    assert len(made) == 3 * (len(wanted) + 1) and max(map(len, made)) <= 52
    assert made["eeebot-b-cycle"]["spec"]["schedule"] == "4-59/15 * * * *"
    assert made["eeebot-b-serve"]["kind"] == "Deployment"


@pytest.mark.parametrize(
    ("repositories", "words"),
    [
        ([SHOP, SHOP.replace("team", "other")], "NAME=URL"),
        (["https://me:hunter2@git.example.com/shop"], "EEEBOT_GIT_TOKEN"),
        (["team/shop"], "clone URL"),
        ([f"My Shop={SHOP}"], "lower-case"),
    ],
)
def test_a_list_that_would_not_work_is_refused(repositories, words):
    with pytest.raises(EeebotError, match=words) as refused:
        manifests(repositories, CLUSTER)
    assert "hunter2" not in str(refused.value)


def test_a_jobs_command_clones_with_the_token_and_lands_a_fix(broken, model, tmp_path):
    origin, certificate = share(broken), git_servers.make_certificate(tmp_path)
    model.will(*FIX)
    with git_servers.HttpsServer(tmp_path, certificate) as server:
        made = manifests([f"https://{server.host}/origin.git"], CLUSTER)
        container = made[1]["spec"]["jobTemplate"]["spec"]["template"]["spec"]["containers"][0]
        folder = tmp_path / "volume/origin"
        os.environ |= {each["name"]: each["value"] for each in container["env"]}
        os.environ |= {"INSTANCE": str(folder), "GIT_SSL_CAINFO": str(certificate)}
        os.environ |= {"HOME": str(tmp_path), "no_proxy": "127.0.0.1"}
        os.environ["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"

        assert "EEEBOT_GIT_TOKEN" in run(*container["args"], status=2).stderr
        assert os.listdir(folder.parent) == []
        login = {"EEEBOT_GIT_USERNAME": git_servers.USER, "EEEBOT_GIT_TOKEN": git_servers.TOKEN}
        said = run(*container["args"], **login).stdout

    clone = Project(folder)
    assert "pushed to origin" in said and merges(origin) == [clone.tip()]
    assert origin.tip(STATE) == clone.tip(STATE)
    assert not exits.last(clone.private, "cycle").failures
    assert git_servers.TOKEN not in clone.read(".git/config")
    assert clone.git("rev-parse", "--abbrev-ref", "@{upstream}") == "origin/main"
    clone.assert_sound()
    assert eeebot("clone", os.environ["REPOSITORY"], folder).stdout == ""  # It needs no server.
    assert "not a clone of that address" in refusal("clone", SHOP, folder)


def test_a_repository_that_is_no_instance_yet_is_cloned_on_its_own_branch(tmp_path):
    plain = Project.create(tmp_path / "plain", {"a.md": "A\n"}, branch="trunk")
    (tmp_path / "copy").mkdir()
    assert "Name a new folder" in refusal("clone", "../plain", ".", cwd=tmp_path / "copy")

    assert "eeebot init" in eeebot("clone", "plain", "copy", cwd=tmp_path).stdout

    copy = Project(tmp_path / "copy")
    assert (copy.tip("trunk"), copy.git("status", "--porcelain")) == (plain.tip(), "")

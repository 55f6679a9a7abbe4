"""Remotes over HTTPS and SSH, against real servers on loopback."""

import os
import random
import shlex
import shutil
from urllib.parse import quote, urlsplit

import pytest

from eeebot.base.errors import EeebotError
from eeebot.state.instance import open_instance
from support import git_servers
from support.git_servers import TOKEN, USER
from support.project import eeebot, run
from support.remotes import (
    HOURS,
    STATE,
    catch_up,
    gated,
    merges,
    origin_of,
    protect_main,
    pushed_by_a_person,
)


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    return git_servers.make_certificate(tmp_path_factory.mktemp("tls"))


@pytest.fixture
def ready(adopted_shelf, tmp_path):
    os.environ |= {"HOME": str(tmp_path), "no_proxy": "127.0.0.1"}
    return gated(adopted_shelf, tmp_path, remote="origin")


@pytest.fixture
def https(ready, certificate, tmp_path):
    with git_servers.HttpsServer(tmp_path, certificate) as server:
        ready.git("remote", "set-url", "origin", f"https://{server.host}/origin.git")
        ready.git("config", "http.sslCAInfo", certificate)
        os.environ.update(EEEBOT_GIT_USERNAME=USER, EEEBOT_GIT_TOKEN=TOKEN)
        yield server


@pytest.fixture(scope="module")
def ssh_server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sshd")
    with git_servers.sshd(folder) as url:
        yield folder, url


@pytest.fixture
def ssh(ready, ssh_server):
    folder, url = ssh_server
    ready.git("remote", "set-url", "origin", f"{url}{origin_of(ready).root}")
    ready.git("config", "core.sshCommand", f"ssh -F {folder}/client")
    return folder


def assert_landed_once(project):
    (record,) = project.records()
    origin = origin_of(project)
    assert record["outcome"] == "integrated"
    assert merges(origin) == merges(project) == [record["merge"]]
    assert origin.tip(STATE) == project.tip(STATE)
    origin.git("fsck", "--strict")
    project.assert_sound()


@pytest.mark.parametrize("transport", ["https", "ssh"])
def test_work_is_fetched_gated_again_and_pushed(ready, model, transport, request):
    request.getfixturevalue(transport)
    many = {f"docs/{number}.md": f"{number}\n" * 50 for number in range(150)}  # Kept as a pack.
    pushed_by_a_person(ready, many | {"docs/big.bin": os.urandom(1_500_000)})
    assert catch_up(ready) is None
    with open_instance(ready.root) as instance:
        instance.remote.try_pushing()
        assert not instance.remote.down
    theirs = pushed_by_a_person(ready, {"docs/7.md": "7\n" * 51})
    ready.commit({"docs/other.bin": os.urandom(1_500_000)})  # Too long for one HTTP chunk.

    ready.cycle()

    assert_landed_once(ready)
    ready.git("merge-base", "--is-ancestor", theirs, "main^1")
    assert model.requests == []


@pytest.mark.parametrize("fault", ["drop before", "drop after"])
def test_a_dropped_link_parks_the_cycle_and_it_lands_once(ready, https, model, fault):
    base, https.faults = ready.tip(), [fault]

    assert ready.cycle() is None

    assert any("parked, since origin cannot be reached" in line for line in ready.said)
    assert (ready.tip(), ready.records()) == (base, [])
    assert len(merges(origin_of(ready))) == (fault == "drop after")
    ready.cycle()
    assert_landed_once(ready)


@pytest.mark.parametrize(
    "spoil",
    [lambda answer: answer[:-900], lambda answer: answer[:-900] + bytes(9) + answer[-891:]],
    ids=["cut", "damaged"],
)
def test_a_spoilt_fetch_moves_nothing_and_the_next_one_works(ready, https, spoil):
    before, https.spoil = ready.refs(), spoil
    theirs = pushed_by_a_person(ready, {"docs/a.bin": random.Random(0).randbytes(5000)})

    assert "origin cannot be reached" in catch_up(ready) and ready.refs() == before

    https.spoil = None
    assert catch_up(ready) is None and ready.tip() == theirs
    ready.assert_sound()


def test_a_server_that_hangs_is_given_up_on(ready, https):
    ready.configure(integrate={"remote": "origin", "timeout_seconds": 1})
    ready.git("push", "-q", "../origin.git", "main")
    https.faults = ["hang"]

    warning = eeebot("-C", ready.root, "pause").stderr

    assert "committed here, but not pushed" in warning and "answering in 1 s" in warning


def test_a_push_that_loses_a_race_is_gated_again_and_never_forced(ready, https):
    https.faults = [lambda: pushed_by_a_person(ready, {"docs/theirs.md": "First.\n"})]

    ready.cycle()

    assert_landed_once(ready)
    assert ready.read("docs/theirs.md") and ready.read(HOURS)


@pytest.mark.parametrize("transport", [None, "https", "ssh"])
def test_a_protected_branch_is_answered_with_review_mode(ready, transport, request):
    if transport:
        request.getfixturevalue(transport)
    base = ready.tip()
    protect_main(origin_of(ready))

    with pytest.raises(EeebotError, match=r"refused the push to main.*protected.*mode: review"):
        ready.cycle()

    assert (ready.tip(), origin_of(ready).tip(), ready.records()) == (base, base, [])


@pytest.mark.parametrize("place", ["url", "store", "store --file", "helper", "netrc"])
def test_a_login_is_found_where_git_keeps_it(ready, https, place, tmp_path):
    del os.environ["EEEBOT_GIT_TOKEN"]
    login = f"https://{USER}:{quote(TOKEN, safe='')}@"
    stored = f"{login.replace(USER, 'other')}elsewhere.invalid\n{login}{quote(https.host)}\n"
    answer = shlex.quote(f"username={USER}\\npassword={TOKEN}\\n")
    if place == "url":
        ready.git("remote", "set-url", "origin", f"{login}{https.host}/origin.git")
    elif place == "helper":
        ready.git("config", f"credential.https://{https.host}.helper", f"!printf {answer}; :")
    elif place == "netrc":
        (tmp_path / ".netrc").write_text(f"machine 127.0.0.1 login {USER} password {TOKEN}\n")
    else:
        (tmp_path / (".git-credentials" if place == "store" else "logins")).write_text(stored)
        ready.git("config", "credential.helper", place.replace("--file", "--file ~/logins"))
    theirs = pushed_by_a_person(ready, {"docs/a.md": "A\n"})

    assert catch_up(ready) is None

    assert ready.tip() == theirs
    ready.git("ls-remote", "origin")  # Git itself reads the same place in the same way.


@pytest.mark.parametrize(
    ("login", "path", "words"),
    [
        ("", "origin.git", "asks for a login. Set EEEBOT_GIT_TOKEN"),
        (f"{USER}:wrong-password@", "origin.git", "refused the login"),
        (f"{USER}:{quote(TOKEN, safe='')}@", "typo.git", "no Git repository at its address"),
    ],
)
def test_a_wrong_login_or_address_is_named_without_the_password(ready, https, login, path, words):
    del os.environ["EEEBOT_GIT_TOKEN"]
    ready.git("remote", "set-url", "origin", f"https://{login}{https.host}/{path}")

    said = ready.refusal("demand") + (ready.private / "remote.json").read_text()

    assert words in said and "wrong-password" not in said and "s3cr3t" not in said


def test_a_servers_reason_for_forbidding_is_shown_whole(ready, https):
    words = "This organization has a rule about tokens. " * 20 + "Authorize it for single sign-on"
    https.refusal = f"{TOKEN}: {words}.\n"

    with pytest.raises(EeebotError, match=rf"403.*\[secret\]: {words}\. Set EEEBOT_GIT_TOKEN"):
        ready.cycle()


def test_an_unknown_certificate_is_not_trusted(ready, https, certificate):
    ready.git("config", "--unset", "http.sslCAInfo")
    with pytest.raises(EeebotError, match=r"CERTIFICATE_VERIFY_FAILED.*http\.sslCAInfo"):
        catch_up(ready)
    os.environ["GIT_SSL_CAINFO"] = str(certificate)
    assert catch_up(ready) is None


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("-F {}/stranger", "Permission denied.*needs no passphrase"),
        ("-F {}/client -o UserKnownHostsFile=/dev/null", "Host key verification failed.*once"),
    ],
)
def test_ssh_never_asks_a_question(ready, ssh, options, words):
    os.environ["GIT_SSH_COMMAND"] = f"ssh {options.format(ssh)}"
    with pytest.raises(EeebotError, match=words):
        catch_up(ready)


def test_an_address_may_be_written_as_for_scp_and_shortened_by_insteadof(ready, ssh, ssh_server):
    address = urlsplit(ssh_server[1])
    ready.git("config", "core.sshCommand", f"ssh -F {ssh}/client -p {address.port}")
    ready.git("config", f"url.{address.username}@127.0.0.1:{ready.root.parent}/.insteadOf", "our:")
    ready.git("remote", "set-url", "origin", "our:origin.git")
    theirs = pushed_by_a_person(ready, {"docs/a.md": "A\n"})
    assert catch_up(ready) is None and ready.tip() == theirs


def test_an_ssh_command_that_hangs_is_ended(ready, ssh, tmp_path):
    ready.configure(integrate={"remote": "origin", "timeout_seconds": 1})
    os.environ["GIT_SSH_COMMAND"] = f"echo $$ >{tmp_path}/pid; exec sleep 600; :"

    assert "did not finish answering in 1 s" in catch_up(ready)

    for pid in (tmp_path / "pid").read_text().split() if (tmp_path / "pid").exists() else ():
        assert not os.path.exists(f"/proc/{pid}")


@pytest.mark.parametrize("scheme", ["https", "ssh"])
def test_a_server_that_is_down_is_no_error(ready, scheme):
    git_servers.require("ssh")
    os.environ["GIT_SSH_COMMAND"] = "ssh -F /dev/null"
    ready.git("remote", "set-url", "origin", f"{scheme}://127.0.0.1:{git_servers.free_port()}/x")
    assert catch_up(ready).endswith("Connection refused)")


def test_gits_proxy_comes_before_the_environments(ready, https):
    os.environ |= {"https_proxy": f"127.0.0.1:{git_servers.free_port()}", "no_proxy": ""}
    os.environ["NO_PROXY"] = ""
    with git_servers.proxy() as (address, seen):
        ready.git("config", "http.proxy", f"me:p%40ss@{address}")
        assert catch_up(ready) is None
        assert seen[0]["Proxy-Authorization"] == "Basic bWU6cEBzcw=="
        for own, bypassed in (("", ""), (address, "127.0.0.1")):
            ready.git("config", "remote.origin.proxy", own)
            os.environ |= {"no_proxy": bypassed, "GIT_TERMINAL_PROMPT": "0"}
            seen.clear()
            assert catch_up(ready) is None
            theirs = run("git", "ls-remote", "origin", cwd=ready.root, status=128)
            assert "Username" in theirs.stderr and seen == []  # Git too went straight there.


def test_a_client_certificate_is_shown_and_a_path_may_start_at_home(ready, certificate, tmp_path):
    shutil.copy(certificate, tmp_path / "ours.pem")
    with git_servers.HttpsServer(tmp_path, certificate, wants_certificate=True) as server:
        login = f"{USER}:{quote(TOKEN, safe='')}"
        ready.git("remote", "set-url", "origin", f"https://{login}@{server.host}/origin.git")
        ready.git("config", "http.sslCAInfo", "~/ours.pem")
        ready.git("ls-remote", "origin", status=128)
        ready.git("config", "http.sslCert", "~/typo.pem")
        with pytest.raises(EeebotError, match=r"typo\.pem cannot be read.*http\.sslCert"):
            catch_up(ready)

        ready.git("config", "http.sslCert", "~/ours.pem")

        assert catch_up(ready) is None
        ready.git("ls-remote", "origin")

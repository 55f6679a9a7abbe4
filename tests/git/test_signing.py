"""Signatures and sign-offs, with the `git` program as the oracle."""

import os
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from eeebot.base.errors import EeebotError
from eeebot.git.repository import Repository
from eeebot.sandbox import confinement
from eeebot.sandbox.scratch import BareSandbox
from support.git_servers import require
from support.project import FIX, run
from support.remotes import STATE, gated, origin_of

PERSON = "person <person@localhost>"


def configure(project, settings):
    for key, value in (
        settings | {"user.name": "person", "user.email": "person@localhost"}
    ).items():
        project.git("config", key, value)


@pytest.fixture
def ssh(tmp_path):
    require("ssh-keygen")
    (tmp_path / "keys").mkdir()
    run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / "keys/key")
    signers = tmp_path / "signers"
    signers.write_text(f"person@localhost {(tmp_path / 'keys/key.pub').read_text()}")
    os.environ["HOME"] = str(tmp_path)
    named = {"user.signingKey": "~/keys/key", "gpg.ssh.allowedSignersFile": signers}
    return {"commit.gpgSign": "yes", "gpg.format": "ssh"} | named


@pytest.fixture
def gpg():
    require("gpg")
    with tempfile.TemporaryDirectory() as home:  # A socket's path must be short.
        os.environ["GNUPGHOME"] = home
        run("gpg", "--batch", "--passphrase", "", "--quick-gen-key", PERSON, "ed25519")
        yield {"commit.gpgSign": "true"}
        run("gpgconf", "--kill", "all")


def commit_in(project):
    with closing(Repository(project.root)) as repository:
        return repository.add_commit(project.tip("HEAD^{tree}"), [], "One\n")


@pytest.mark.parametrize("kind", ["ssh", "gpg"])
def test_git_verifies_every_commit_of_a_cycle(broken, model, kind, request):
    before = broken.git("rev-parse", "main", STATE).split()
    configure(broken, request.getfixturevalue(kind) | {"eeebot.signOff": "true"})
    model.will(*FIX)

    assert broken.cycle()["outcome"] == "integrated"

    made = broken.git("rev-list", "main", STATE, "--not", *before).split()
    assert len(made) >= 3
    broken.git("verify-commit", *made)
    shown = "--format=%an|%cn <%ce>|%(trailers:key=Signed-off-by,valueonly,separator=%x2C)"
    assert set(broken.git("show", "-s", shown, *made).splitlines()) == {f"eeebot|{PERSON}|{PERSON}"}
    assert broken.git("show", "-s", "--format=%(trailers:key=Eeebot-Cycle)", "main")
    assert broken.git("reflog", "-1", "--format=%H", "main") == broken.tip()
    broken.assert_sound()


def test_a_key_that_only_the_agent_holds_signs(project, ssh, tmp_path):
    public = (tmp_path / "keys/key.pub").read_text().strip()
    configure(project, ssh | {"user.signingKey": f"key::{public}"})
    with tempfile.TemporaryDirectory() as folder:
        os.environ["SSH_AUTH_SOCK"] = f"{folder}/agent"
        command = ["ssh-agent", "-D", "-a", f"{folder}/agent"]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as agent:
            try:
                while not os.path.exists(f"{folder}/agent"):
                    assert agent.poll() is None
                run("ssh-add", tmp_path / "keys/key")
                project.git("verify-commit", commit_in(project))
            finally:
                agent.terminate()


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"user.signingKey": "~/none"}, r"cannot be signed \(ssh-keygen: .*none.*user\.signingKey"),
        ({"gpg.ssh.program": "no-such-signer"}, "no-such-signer: No such file"),
        ({"gpg.ssh.program": "true"}, "gave no signature"),
        ({"user.signingKey": "scripts/shelf.py"}, "could reach the sandbox"),
    ],
)
def test_a_signature_that_cannot_be_made_stops_before_any_model_call(
    broken, model, ssh, settings, words
):
    configure(broken, ssh | settings)
    refs = broken.refs()

    with pytest.raises(EeebotError, match=words):
        broken.cycle()

    assert (model.requests, broken.refs()) == ([], refs)


def test_a_key_in_a_folder_that_the_sandbox_shows_is_hidden(project, ssh, tmp_path, confined):
    configure(project, ssh)
    os.environ["HOME"] = "/nonexistent"
    project.git("config", "user.signingKey", tmp_path / "keys/key")
    with closing(Repository(project.root)) as repository:
        sandbox = BareSandbox(repository)
        shown = confinement.Toolchain(Path("/bin/sh"), [tmp_path], [], {}, lambda _: {})
        sandbox.toolchains_for = lambda _: {"any": shown}
        with sandbox.scratch(project.tip()) as scratch:
            seen = scratch.shell(f"ls {tmp_path}/signers {tmp_path}/keys/", 30).output
    assert f"{tmp_path}/signers\n" in seen and "key.pub" not in seen


def test_a_sign_off_needs_a_person(project):
    project.git("config", "format.signOff", "true")
    with pytest.raises(EeebotError, match=r"user\.name and user\.email"):
        commit_in(project)


@pytest.mark.parametrize(
    ("demand", "setting"),
    [("Commits must have verified signatures.", "gpgSign"), ("No Signed-off-by.", "signOff")],
)
def test_a_remotes_refusal_is_whole_and_names_the_setting(adopted_shelf, tmp_path, demand, setting):
    ready = gated(adopted_shelf, tmp_path, remote="origin")
    words = "This push breaks one of the repository's rules. " * 10 + demand
    origin_of(ready).write({"hooks/pre-receive": f'#!/bin/sh\necho "{words}"\nexit 1\n'})
    (origin_of(ready).root / "hooks/pre-receive").chmod(0o755)

    with pytest.raises(EeebotError, match=f"{words}.*{setting}"):
        ready.cycle()

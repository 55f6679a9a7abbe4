"""What works in the operator's shell works under the timers, or is named."""

import os
import shutil

import pytest

from eeebot.base.errors import EeebotError
from eeebot.base.home import HOME
from eeebot.host import ambient, channels, doctor, env_file, installation
from eeebot.sandbox import confinement, distributions
from support import git_servers
from support.project import eeebot
from support.remotes import share


def note(project, installed, check):
    found = doctor.examine(project.root, installed, offline=False, send=False)
    first = next(each for name, each in found if name == check)  # The later checks are not run.
    return f"{first.level}: {first.text}. {first.remedy}"


def with_program(folder, name, script):
    folder.mkdir(parents=True)
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)
    os.environ["PATH"] = f"{folder}:{os.environ['PATH']}"


def test_install_carries_what_lasts_and_names_the_rest(project, root, tmp_path):
    lasting = {"https_proxy": "http://me:p$w@127.0.0.1:9", "SSL_CERT_FILE": "/etc/our ca.pem"}
    os.environ |= lasting | {"SSH_AUTH_SOCK": "/tmp/ssh-abc/agent.1"}
    with_program(tmp_path / "profile/bin", "bwrap", "")

    said = project.eeebot("install", "--root", root)

    written = env_file.read(installation.of(project.root, root).env_file)
    assert lasting.items() <= written.items() and "SSH_AUTH_SOCK" not in written
    assert shutil.which("bwrap", path=written["PATH"]) == f"{tmp_path}/profile/bin/bwrap"
    assert "https_proxy" in said and "SSH agent" in said and "p$w" not in said


def test_a_crontab_has_the_path_that_watch_needs(project, root, tmp_path):
    with_program(tmp_path / "sw/bin", "flock", "")
    assert f"\nPATH={tmp_path}/sw/bin:" in project.eeebot("crontab")


def test_a_system_unit_gets_no_folder_that_others_can_write_to(tmp_path):
    with_program(tmp_path / "bin", "make", "")
    (tmp_path / "bin").chmod(0o777)
    os.environ["SSH_AUTH_SOCK"] = "/run/user/1/agent"

    assert str(tmp_path / "bin") not in str(ambient.to_carry("system"))
    assert "SSH_AUTH_SOCK" in ambient.to_carry("user").keys() - ambient.to_carry("system").keys()


def test_doctor_tries_the_remote_as_the_timers_would(project, root, install, tmp_path):
    share(project)
    helper = f'!echo username={git_servers.USER}; echo "password=$FORGE_TOKEN"; :'
    project.git("config", "credential.helper", helper)
    os.environ["no_proxy"] = "127.0.0.1"
    os.environ.pop("SSL_CERT_FILE", None)
    installed, certificate = install(), git_servers.make_certificate(tmp_path)
    with git_servers.HttpsServer(tmp_path, certificate) as server:
        project.git("remote", "set-url", "origin", f"https://{server.host}/origin.git")
        os.environ["SSL_CERT_FILE"] = str(certificate)
        assert (
            "Note: this shell has SSL_CERT_FILE"
            in eeebot("-C", project.root, "install", "--root", root).stdout
        )

        assert "CERTIFICATE_VERIFY_FAILED" in note(project, installed, "remote")

        with installed.env_file.open("a") as file:
            file.write(f"SSL_CERT_FILE={certificate}\n")
        os.environ["FORGE_TOKEN"] = git_servers.TOKEN
        assert "refused the login" in note(project, installed, "remote")

        with installed.env_file.open("a") as file:
            file.write(f"FORGE_TOKEN={git_servers.TOKEN}\n")
        assert note(project, installed, "remote").startswith("ok")
        server.refusal = "This token may only read."
        assert "may only read" in note(project, installed, "remote")


def test_apparmor_is_named_with_its_remedy(tmp_path):
    complaint = "bwrap: setting up uid map: Permission denied"
    with_program(tmp_path / "bin", "bwrap", f"echo '{complaint}' >&2; exit 1")

    with pytest.raises(EeebotError, match=f"{complaint}.*AppArmor") as refused:
        confinement.require_working_bubblewrap()

    assert "bwrap.apparmor" in refused.value.remedy
    assert "userns," in (HOME / "host/examples/bwrap.apparmor").read_text()


def test_the_sandbox_has_the_programs_of_the_nix_store(tmp_path, monkeypatch):
    monkeypatch.setattr(distributions, "NIX_STORE", f"{tmp_path}/store/")
    (tmp_path / "sw").symlink_to(tmp_path / "store/system")
    os.environ["PATH"] = f"{tmp_path}/sw/bin:{tmp_path}/home/bin"
    assert distributions.system_path()[3:] == [f"{tmp_path}/store/system/bin"]


def test_discord_gets_content_that_fits_and_rings_nobody(inbox):
    lines = ["@everyone ``` [x](y)", *["é" * 50] * 30]

    channels.configured()["webhook"]("eeebot shop", channels.fit("eeebot shop", lines))

    (message,) = inbox.messages
    assert len(message["content"]) <= 2000 and "more, in the journal" in message["content"]
    assert message["content"].count("```") == 2 and "@everyone" in message["content"]
    assert message["allowed_mentions"] == {"parse": []}

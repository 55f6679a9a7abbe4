"""Git's configuration, with the `git` program as the oracle."""

import os
import shutil
from contextlib import closing

import pytest

from eeebot.base.errors import EeebotError
from eeebot.git import config, credentials, hooks_path
from eeebot.git.repository import Repository
from support.project import Project, run

URL = "https://git.example.com/team/shop.git"


@pytest.fixture
def shop(tmp_path):
    del os.environ["GIT_CONFIG_GLOBAL"]
    os.environ |= {"HOME": str(tmp_path), "GIT_TERMINAL_PROMPT": "0"}
    run("git", "init", "-q", "-b", "topic/one", tmp_path / "Work/shop")
    return Project(tmp_path / "Work/shop")


def configure(shop, text):
    (shop.root.parent.parent / ".gitconfig").write_text(text)
    return config.load(shop.root / ".git")


def test_a_conditional_include_applies_where_git_applies_it(shop, tmp_path):
    shop.git("remote", "add", "origin", URL)
    folders = ["~/Work/", "~/work/", "~/Work", "Work/", "ork/", "./Work/", "shop/.git", "shop"]
    folders += ["~/*/shop/", "~/*/.git", "~/**/.git", "~/W?r[a-k]/", "~/W[!o]rk/", f"{tmp_path}/"]
    conditions = [f"{kind}:{each}" for kind in ("gitdir", "gitdir/i") for each in folders]
    conditions += [f"onbranch:{each}" for each in ("topic/", "topic", "*", "*/one", "main")]
    for each in ("https://git.example.com/**", "https://git.example.com/*", "**/shop.git"):
        conditions.append(f"hasconfig:remote.*.url:{each}")
    for number, condition in enumerate(conditions):
        (tmp_path / f"{number}.inc").write_text(f"[our]\nseen = {condition}\n")
    text = "".join(f'[includeIf "{c}"]\npath = {n}.inc\n' for n, c in enumerate(conditions))

    seen = configure(shop, text).all("our.seen")

    assert seen == shop.git("config", "--get-all", "our.seen").splitlines()
    assert 10 < len(seen) < len(conditions) - 10


def test_the_files_and_the_environment_count_in_gits_order(shop, tmp_path):
    Project(tmp_path).write(
        {".config/git/config": "[our]\nkey = xdg\n", "inc": "[Our]\nKey = inc\n"}
    )
    shop.git("config", "our.key", "own")
    shop.git("config", "extensions.worktreeConfig", "true")
    shop.git("config", "--worktree", "our.key", "worktree")
    os.environ.update(GIT_CONFIG_COUNT="1", GIT_CONFIG_KEY_0="our.key", GIT_CONFIG_VALUE_0="env")

    found = configure(shop, "[our]\nkey = a\n[include]\npath = ~/inc\n[our]\nkey = b\n")

    assert found.all("our.key") == shop.git("config", "--get-all", "our.key").split()
    assert len(found.all("our.key")) == 7


def test_a_boolean_is_spelt_in_any_of_gits_ways(shop):
    for line in ("on", "on = YES", "on = 1", "on = 2", "on = On", "on =", "on = 0", "on = no"):
        found = configure(shop, f"[our]\n{line}\n").flag("our.on")
        assert str(found).lower() == shop.git("config", "--type=bool", "our.on"), line
    with pytest.raises(EeebotError, match="true or false"):
        configure(shop, "[our]\non = perhaps\n").flag("our.on")


def test_the_section_that_fits_a_url_best_counts(shop):
    patterns = ["https://git.example.com/team", "https://git.example.com:443", "https://*.com"]
    patterns += ["https://*.example.com", "https://me@git.example.com", "http://git.example.com"]
    sections = "".join(f'[http "{each}"]\nproxy = {each}\n' for each in patterns)
    found = configure(shop, f"{sections}[http]\nproxy = plain\n")

    hosts = ("git.example.com", "me@git.example.com", "www.example.com", "git.example.com:8")
    for url in (f"https://{host}/{path}/x" for host in hosts for path in ("team", "teams")):
        theirs = shop.git("config", "--get-urlmatch", "http.proxy", url)
        assert found.for_url("http", url).get("http.proxy") == theirs, url


@pytest.mark.parametrize("more", ["", "pushurl = our:p\n", "url = other:q\n"])
def test_an_address_is_rewritten_as_git_rewrites_it(shop, more):
    shop.write({".git/config": f'{shop.read(".git/config")}[remote "o"]\nurl = our:team/x\n{more}'})
    rules = '[url "a:"]\ninsteadOf = our:\n[url "b:"]\ninsteadOf = our:team/\n'
    found = configure(shop, f'{rules}[url "c:"]\npushInsteadOf = our:\n')

    assert found.url_of("o") == shop.git("remote", "get-url", "o")
    assert found.url_of("o", push=True) == shop.git("remote", "get-url", "--push", "o")


@pytest.mark.parametrize("by_path", ["true", "false"])
@pytest.mark.parametrize("helper", ["store", "store --file ~/.git-credentials", "!f"])
def test_a_login_is_chosen_by_its_path_where_git_would(shop, tmp_path, helper, by_path):
    logins = ("a:first@git.example.com/other.git", "b:second@git.example.com/team/shop.git")
    (tmp_path / ".git-credentials").write_text("".join(f"https://{each}\n" for each in logins))
    script = "!echo username=c; echo password=x$(sed -n s/^path=//p); :"
    shop.git("config", "credential.helper", script if helper == "!f" else helper)
    shop.git("config", "credential.https://*.example.com.useHttpPath", by_path)

    login = credentials.login_for(URL, configure(shop, ""))

    theirs = run("sh", "-c", f"echo url={URL} | git credential fill", cwd=shop.root).stdout
    assert f"username={login.username}\npassword={login.password}\n" in theirs


def test_hooks_are_not_taken_from_an_include_for_other_repositories(shop, tmp_path):
    (tmp_path / "inc").write_text("[core]\nhooksPath = ~/hooks\n")
    for folder in ("~/Work/", "~/Play/"):
        configure(shop, f'[includeIf "gitdir:{folder}"]\npath = inc\n')
        theirs = shop.root / shop.git("rev-parse", "--git-path", "hooks")
        assert hooks_path.theirs(shop.root, shop.root / ".git") == theirs


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a folder away")
def test_another_users_repository_is_opened_only_where_git_opens_it(shop):
    shutil.chown(shop.root, 12345)
    shop.write({".git/config": f"{shop.read('.git/config')}[safe]\ndirectory = *\n"})
    verdicts = []
    for entries in ([], ["*"], ["~/Work/shop"], ["~/Work"], ["*", ""]):
        configure(shop, "[safe]\n" + "".join(f"directory = {each}\n" for each in entries))
        verdicts.append(run("git", "status", cwd=shop.root, status=None).returncode == 0)
        if verdicts[-1]:
            Repository(shop.root).close()
        else:
            with pytest.raises(EeebotError, match=r"--add safe\.directory"):
                Repository(shop.root)
    assert verdicts == [False, True, True, False, False]


def test_a_branch_has_a_reflog_where_git_would_keep_one(shop):
    shop.commit({"a": "a"})
    first = shop.tip()
    with closing(Repository(shop.root)) as repository:
        second = repository.add_commit(shop.tip("HEAD^{tree}"), [first], "Two\n\nlines\n")
        repository.swap("topic/one", first, second)
        assert not repository.swap("topic/one", first, first)
        repository.swap("gone", None, first)
        repository.swap("gone", first, None)
        shop.git("config", "core.logAllRefUpdates", "false")
        repository.swap("quiet", None, first)

    for name in ("topic/one", "HEAD"):
        log = shop.git("reflog", "--format=%H %gs", name).splitlines()
        assert (len(log), log[0]) == (2, f"{second} eeebot: Two")
    assert os.listdir(shop.root / ".git/logs/refs/heads") == ["topic"]
    shop.git("fsck", "--strict")

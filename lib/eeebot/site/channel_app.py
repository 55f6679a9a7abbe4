"""The job `channel-app`: the pages that Google asks for before it verifies an OAuth client."""

import re

from eeebot.base import clock
from eeebot.base.errors import EeebotError
from eeebot.base.text import count, one_line
from eeebot.git import messages
from eeebot.settings import host
from eeebot.settings.instance import SETTINGS_FILE, ChannelApp, parse
from eeebot.site import paths
from eeebot.site.pages import channel
from eeebot.site.pages.channel import App
from eeebot.site.pages_repository import open_pages_repository
from eeebot.state.instance import Instance

VARIABLE = "EEEBOT_CHANNEL_REPO"
_GOOGLE = "https://www.googleapis.com/auth/"
# What a channel publisher does with each. Any other scope needs the operator's own words.
USES = {
    "youtube.upload": "Uploads videos to your YouTube channel, with their titles and descriptions.",
    "youtube.readonly": "Reads your channel's details and videos, to see what is published.",
    "youtube": "Manages your channel's videos and playlists, in order to publish to it.",
    "youtube.force-ssl": "Manages your channel's videos, captions and comments, to publish to it.",
    "yt-analytics.readonly": "Reads your channel's statistics, to report on what was published.",
    "userinfo.email": "Reads your account's email address, to tell which account is connected.",
    "userinfo.profile": "Reads your account's name and picture, to show which one is connected.",
    "openid": "Reads your account's identifier, to tell which account is connected.",
}
_ALIASES = {"email": "userinfo.email", "profile": "userinfo.profile"}
_REQUIRED = ("name", "operator", "contact", "scopes", "kept")
_PLACEHOLDER = re.compile(
    r"\W*|(?i:todo|tbd|tba|fixme|change ?me|placeholder|x{3,}|n/a|your[ _-]\w+[ _-]here"
    r"|your([ _-](app|application|company|contact|e-?mail|address|name|operator|here))+)\W*"
    r"|(TODO|TBD|FIXME)\b.*|<[^<>]*>|\[[^\[\]]*\]|\$?\{.*\}",
    re.DOTALL,
)
_EMAIL = re.compile(r"(?:[^<>]*<)?(?:mailto:)?([\w.+'-]+@[\w-]+(?:\.[\w-]+)+)>?")


def run(instance: Instance) -> str:
    content = instance.repository.read_path(instance.tip(), SETTINGS_FILE) or b""
    app = checked(parse(SETTINGS_FILE, content).get("channel_app", ChannelApp()))
    if not host.variable(VARIABLE):
        raise EeebotError(f"{VARIABLE} is not set", "Set it to a Git repository for these pages.")
    with open_pages_repository(instance, VARIABLE, channel.GENERATOR) as target:
        target.require_about(app.name, app.contact)
        # The date on a policy is that of its last change.
        day = target.notes().get("updated", "")
        if not all(target.has(path, page) for path, page in channel.pages(app, day).items()):
            day = clock.stamp()[:10]
        assets = {name: paths.asset(name) for name in paths.ASSETS}
        for path, content in (channel.pages(app, day) | assets).items():
            target.put(path, content)
        news = "unchanged"
        if target.changed:
            message = messages.compose(f"Update the pages of {app.name}", {})
            commit = target.commit(message, {"updated": day})
            news = f"{count(len(target.changed), 'file')} changed, in {commit[:7]}"
        return "; ".join(filter(None, (news, target.push())))


def checked(block: ChannelApp) -> App:
    """Only this job needs the values, so a missing one must not stop a cycle."""
    remedy = f"Commit the real value to {SETTINGS_FILE}. These pages make promises in your name."
    if missing := [f"channel_app.{key}" for key in _REQUIRED if not block.get(key)]:
        raise EeebotError(f"{SETTINGS_FILE} has no {', '.join(missing)}", remedy)
    uses = {_short(scope): use for scope, use in block.get("uses", {}).items()}
    for key, value in (*block.items(), *((f"uses.{s}", use) for s, use in uses.items())):
        if isinstance(value, str) and _PLACEHOLDER.fullmatch(value.strip()):
            raise EeebotError(
                f"channel_app.{key} is {one_line(value, 40)!r}, a placeholder", remedy
            )
    if not (contact := _EMAIL.fullmatch(block["contact"].strip())):
        shown = one_line(block["contact"], 60)
        raise EeebotError(f"channel_app.contact is {shown!r}, which is no email address", remedy)
    scopes = [_short(each) for text in block["scopes"] for each in re.findall(r"[^\s,]+", text)]
    if not scopes:
        raise EeebotError("channel_app.scopes names no scope", remedy)
    for scope in scopes:
        if scope not in USES | uses:
            raise EeebotError(
                f"eeebot does not know what the scope {one_line(scope, 80)!r} is used for",
                "Check its spelling, or say so in a sentence under channel_app.uses.",
            )
    return App(
        name=one_line(block["name"]),
        operator=one_line(block["operator"]),
        contact=contact[1],
        scopes={_full(scope): (USES | uses)[scope].strip() for scope in scopes},
        kept=block["kept"].strip(),
        purpose=block.get("purpose", "").strip(),
        shared=block.get("shared", "").strip(),
        site_verification=block.get("site_verification", "").strip(),
    )


def _short(scope: str) -> str:
    name = scope.strip().lower().removeprefix(_GOOGLE).removeprefix(".../auth/")
    return _ALIASES.get(name, name)


def _full(scope: str) -> str:
    return scope if scope == "openid" or "://" in scope else _GOOGLE + scope

"""What the sandbox needs on particular distributions: Ubuntu's AppArmor, and NixOS's store."""

import os
import re
import shlex
from pathlib import Path

from eeebot.base.home import HOME

RESTRICTION = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
NIX_STORE = "/nix/store/"
# AppArmor lets the namespace be made, and takes away the rights within it.
_SYMPTOM = re.compile(r"uid map: Permission denied|RTM_NEW\w+: Operation not permitted")


def how_to_allow_namespaces(complaint: str) -> str:
    is_restricted = os.access(RESTRICTION, os.R_OK) and RESTRICTION.read_bytes().strip() == b"1"
    if not (is_restricted or _SYMPTOM.search(complaint)):
        return "Allow unprivileged user namespaces"
    profile = shlex.quote(str(HOME / "host/examples/bwrap.apparmor"))
    return (
        "AppArmor restricts user namespaces, as on Ubuntu 24.04 "
        "(kernel.apparmor_restrict_unprivileged_userns). Allow them for bubblewrap alone, with "
        f"`sudo cp {profile} /etc/apparmor.d/bwrap && sudo systemctl reload apparmor`"
    )


def system_path() -> list[str]:
    """NixOS keeps next to nothing in /usr/bin. Its PATH leads into the store, which is mounted."""
    real = map(os.path.realpath, os.get_exec_path())
    in_store = dict.fromkeys(folder for folder in real if folder.startswith(NIX_STORE))
    return ["/usr/local/bin", "/usr/bin", "/bin", *in_store]

import base64
import json
import os
import random
import string

import pytest

from eeebot.base.redaction import redact
from eeebot.gate.judge import leak_in
from eeebot.gate.verdicts import explain


def noise(length, letters=string.ascii_letters + string.digits):
    return "7" + "".join(random.Random(length).choices(letters, k=length - 1))


VALUE = noise(36)
SHAPED = [
    f"ghp_{VALUE}",
    f"key = 'sk-proj-{VALUE}'",
    f"xoxb-{VALUE}",
    f"https://host.invalid/bot123456789:AA{VALUE}/send",
    f"postgres://shop:{VALUE}@db/shop",
    f'{{"api_key": "{VALUE}"}}',
    f"AWS_SECRET_ACCESS_KEY={VALUE}",
    f"-----BEGIN RSA PRIVATE KEY-----\n{VALUE}\n{noise(64)}\n-----END RSA PRIVATE KEY-----",
]


def leak(shop, files, base=None):
    return leak_in(shop.repository, base or shop.base, shop.tree(files, base))


@pytest.mark.parametrize("text", SHAPED, ids=range(len(SHAPED)))
def test_a_key_is_found_by_its_shape_and_never_repeated(shop, text):
    said = explain(leak(shop, {"docs/a.md": f"Intro\n{text}\n"}))

    assert "secrets: docs/a.md:" in said and VALUE not in said
    nested = json.dumps([json.dumps({"content": f"Intro\n{text}\n"})])
    assert VALUE not in json.loads(json.loads(redact(nested))[0])["content"]


@pytest.mark.parametrize(
    "disguise",
    [
        str.encode,
        lambda secret: secret.encode("utf-16"),
        lambda secret: base64.b64encode(secret.encode()),
        lambda secret: base64.b64encode(f"user:{secret}".encode()),
        lambda secret: f"KEY = '{secret[:8]}' + '{secret[8:]}'",
    ],
)
def test_a_secret_of_the_host_is_found_whatever_its_shape(shop, disguise):
    os.environ["BACKUP_PASSWORD"] = secret = "correct horse battery"

    assert "this host's secrets" in explain(leak(shop, {"docs/a.md": disguise(secret)}))


def test_a_secret_in_a_files_name_is_found(shop):
    said = explain(leak(shop, {f"docs/ghp_{VALUE}.md": "x"}))

    assert "docs/[secret].md holds a GitHub token" in redact(said)


def test_what_main_already_holds_may_stay_or_move(shop):
    base = shop.commit({"docs/a.md": SHAPED[0]})

    assert leak(shop, {"docs/a.md": None, "docs/b.md": f"Old: {SHAPED[0]}"}, base) is None

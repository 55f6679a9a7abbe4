import pytest

from eeebot.agent.executor import TOOLS
from eeebot.llm import gateway
from eeebot.llm.calls import CallLog
from eeebot.settings.instance import SETTINGS_FILE, parse


class Client:
    """The gateway client, with the pauses that it asks for noted and not taken."""

    def __init__(self, folder):
        self.folder = folder
        self.log = CallLog(folder / "calls.json")
        self.pauses = []

    def model(self, settings=""):
        settings = parse(SETTINGS_FILE, settings.encode())
        return gateway.Model("executor", settings, self.folder, self.log)

    def ask(self, text="Mend the shelf.", seconds=120, settings="", after=()):
        offers = [tool.offer() for tool in TOOLS]
        messages = [*after, {"role": "user", "content": text}]
        return self.model(settings).ask(messages, offers, seconds)


@pytest.fixture
def client(model, tmp_path, monkeypatch):
    client = Client(tmp_path)
    monkeypatch.setattr(gateway, "sleep", client.pauses.append)
    return client

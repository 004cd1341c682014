import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

from tests.helpers import DATA, need
from tests.scripted import Scripted

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=200, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def state_folder(tmp_path_factory):
    """The tests leave the user's own state folder alone, and the features that they have kept."""
    state = str(tmp_path_factory.mktemp("state"))
    models = os.environ.get("HF_HOME") or str(Path(os.environ.get("XDG_CACHE_HOME", "~/.cache"), "huggingface"))
    os.environ.update(XDG_STATE_HOME=state, XDG_CACHE_HOME=state, WIN_PD_OVERRIDE_LOCAL_APPDATA=state, HF_HOME=models)


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    """Each test has a folder and an environment of its own, and short waits between retries."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("judges.engine.sender.FIRST_WAIT", 0.002)
    before = dict(os.environ)
    for name in before:
        if name.endswith("_API_KEY") or name.startswith("OLLAMA_"):
            del os.environ[name]
    yield
    os.environ.clear()
    os.environ.update(before)


@pytest.fixture
def serve():
    started = []

    def start(*arguments, **options):
        started.append(Scripted(*arguments, **options))
        return started[-1]

    yield start
    for server in started:
        server.stop()
    assert not any(server.stalled for server in started), "a reply was held for a moment that never came"


@pytest.fixture
def server(serve):
    return serve()


@pytest.fixture
def replica(tmp_path):
    """A copy of the simulated study that can be written to."""
    copy = shutil.copytree(DATA / "study-replica", tmp_path / "replica", copy_function=shutil.copyfile)
    for folder in (copy, *filter(lambda path: path.is_dir(), copy.rglob("*"))):
        folder.chmod(0o755)
    return copy


@pytest.fixture
def ollama():
    return need(os.environ.get("JUDGES_TEST_OLLAMA"), "no real Ollama is running: see .ci/servers")


@pytest.fixture
def llama():
    return need(os.environ.get("JUDGES_TEST_LLAMA"), "no real llama-server is running: see .ci/servers")

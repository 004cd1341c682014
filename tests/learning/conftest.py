import pytest

from tests.learning.corpus import corpus, learn


@pytest.fixture(scope="session")
def learnt(tmp_path_factory):
    """A fast judge of every dimension: its name, and the result of learning it. No test may change its folder."""
    folder = tmp_path_factory.mktemp("learnt")
    result = learn(corpus(), out=folder / "judge", study=folder / "study")
    return result["learned"]["judge"][0], result

from tests.publish.conftest import awkward, cells  # noqa: F401

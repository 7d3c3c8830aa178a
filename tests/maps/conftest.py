from tests.publish.conftest import cells  # noqa: F401

import pytest

from tests.support.api_server import ApiServer


@pytest.fixture
def serve(tmp_path):
    """Starts a server. Its log is shown if the test fails."""
    started = []

    def serve(*controls, ready=True, **settings):
        started.append(ApiServer(tmp_path / f"server-{len(started)}", *controls, **settings))
        return started[-1].wait_until_ready() if ready else started[-1]

    yield serve
    for server in started:
        server.kill()
        print(f"--- {server.folder.name}\n{server.log[-6000:]}")


@pytest.fixture(scope="package")
def shared(request, tmp_path_factory):
    """With small limits. A test leaves it as it found it."""
    limits = {"api_max_body_bytes": 10_000, "api_max_posts": 4, "api_queue_posts": 6}
    server = ApiServer(tmp_path_factory.mktemp("api") / "server", log_level="debug", **limits)
    request.addfinalizer(server.kill)
    return server.wait_until_ready()


@pytest.fixture
def server(shared):
    yield shared
    for control in ("hold", "holding"):
        (shared.folder / control).unlink(missing_ok=True)
    shared.wait_until_queued(0)


@pytest.fixture(scope="package")
def real(request, tmp_path_factory, tiny_profile):
    """The command itself, on tiny models, with a token."""
    command = ["telescope", "serve", "--profile", tiny_profile]
    folder = tmp_path_factory.mktemp("api") / "server"
    server = ApiServer(folder, command=command, api_token="sesame\n", log_level="debug")
    request.addfinalizer(server.kill)
    return server.wait_until_ready()

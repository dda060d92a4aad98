"""All tests here share one event loop, so that they can share one server."""

import inspect

import pytest
import pytest_asyncio

from tests.server.editor import start_editor


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makeitem(collector, name, obj):
    if inspect.iscoroutinefunction(obj) and name.startswith("test"):
        pytest.mark.asyncio(loop_scope="session")(obj)


@pytest_asyncio.fixture(scope="session", loop_scope="session")
async def shared_editor():
    async with start_editor() as editor:
        yield editor


@pytest_asyncio.fixture(loop_scope="session")
async def editor(shared_editor):
    """The real server, with default settings and no open file. A fault that it reports fails the test."""
    yield shared_editor
    shared_editor.reset()
    messages, shared_editor.client.messages = shared_editor.client.messages, []
    assert not [each.message for each in messages if "a fault in" in each.message]

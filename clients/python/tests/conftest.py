import os
import secrets
import subprocess
import uuid
from importlib.util import find_spec
from pathlib import Path

import httpx
import pytest

from haversack import Haversack, sign_token

os.environ["OPENAI_AGENTS_DISABLE_TRACING"] = "1"

HAS_AGENT_FRAMEWORK = find_spec("agent_framework") is not None
collect_ignore = [] if HAS_AGENT_FRAMEWORK else ["with_agent_framework"]


def pytest_terminal_summary(terminalreporter):
    if not HAS_AGENT_FRAMEWORK:
        terminalreporter.write_line(
            "NOT RUN: tests/with_agent_framework, because agent_framework cannot be imported. "
            "Set PYTHONPATH to python/packages/core in its source.",
            yellow=True,
        )


@pytest.fixture(scope="session")
def secret():
    return secrets.token_hex(32)


@pytest.fixture(scope="session")
def urls(secret):
    command = ["node", Path(__file__).with_name("service.ts")]
    env = {**os.environ, "HAVERSACK_SECRET": secret}
    with subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as service:
        urls = service.stdout.readline().split()
        assert len(urls) == 2, "The service did not start."
        yield urls


@pytest.fixture
def token(secret):
    grants = {"tenant:handbook": "write", "user:memory": "write"}
    return sign_token(secret, tenant=uuid.uuid4().hex, user="u1", workspaces=grants)


class Wire(httpx.AsyncHTTPTransport):
    """Records each request. A fault is an async function that stands in for sending the next one."""

    def __init__(self):
        # Loading certificates is slow, and the service speaks plain HTTP.
        super().__init__(verify=False)
        self.requests = []
        self.faults = []

    async def handle_async_request(self, request):
        self.requests.append(request)
        send = super().handle_async_request
        return await (self.faults.pop(0)(request, send) if self.faults else send(request))


@pytest.fixture
def wire():
    return Wire()


@pytest.fixture
async def haversack(urls, token, wire):
    async with httpx.AsyncClient(transport=wire, timeout=60) as http:
        yield Haversack(urls[0], token, http=http)


@pytest.fixture
async def other(urls, token):
    """The same user on the other replica."""
    async with httpx.AsyncClient(transport=Wire(), timeout=60) as http:
        yield Haversack(urls[1], token, http=http)


@pytest.fixture
def host_environment(monkeypatch, urls, secret):
    monkeypatch.setenv("HAVERSACK_URL", urls[0])
    monkeypatch.setenv("HAVERSACK_SECRET", secret)

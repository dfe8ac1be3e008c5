"""The guide's program with its CPU setting, in which a real model writes the tokens. Pods cannot download it."""

import os
import subprocess

import pytest

from tests.live.guide import Guide, libraries
from tests.live.lab import cluster
from tests.live.test_chat_example import DOWNLOAD

pytestmark = pytest.mark.soak


def test_a_real_model_answers_the_openai_client(stack, tmp_path):
    settings = {"HF_HUB_CACHE": str(tmp_path), "PYTHONPATH": libraries()}
    subprocess.run([cluster("tool", "python=3.11"), "-c", DOWNLOAD], env=os.environ | settings, check=True)
    tmp_path.chmod(0o755)
    guide = Guide(stack, {"cluster.env.HF_HUB_OFFLINE": "1", "cluster.env.HF_HUB_CACHE": "/hub"}, hub=str(tmp_path))
    stack.run("config", "set", "cpu", "true").succeeds()
    assert guide.deploy().warnings == []
    with guide.chats(clients=1) as chats:
        pass
    assert (chats.failures, ["Paris" in text for text in chats.texts]) == ([], [True])

"""The short ways from sources to a filled cache, in this process or in one of its own."""

import base64
import json
import os
import random
import subprocess
import sys
import time

from pulumi_raycluster.fetcher.main import result_of
from pulumi_raycluster.render.fetch_job import MAIN
from pulumi_raycluster.render.zipped_code import zipped_code

REPOSITORY = "acme/chat"
SOURCE = f"hf://{REPOSITORY}"
WEIGHTS = "model.safetensors"


def noise(size, seed=0):
    return random.Random(seed).randbytes(size)


FILES = {"config.json": b'{"layers": 2}', WEIGHTS: noise(200_000), "tokenizer/vocab.txt": b"a\nb\n"}
RETRAINED = FILES | {WEIGHTS: noise(200_000, seed=1)}


def wanted(source=SOURCE, folder="api-chat", **fields):
    defaults = {"include": [], "exclude": [], "one_format": False, "pin": None}
    return {"name": "chat", "folder": folder, "source": source, **defaults, **fields}


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def sizes(files):
    return {name.rpartition("/")[2]: len(content) for name, content in files.items()}


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


class Volume:
    """A model's key is its folder."""

    def __init__(self, folder):
        self.root, self._inputs, self.shown, self.processes = folder / "cache", folder, [], []

    def order(self, *models, **fields):
        listed = {model["folder"]: model for model in models}
        defaults = {"root": str(self.root), "claim": "ours", "prefix": "api-", "writable": [], "in_use": []}
        return {**defaults, "models": listed, **fields}

    def result(self, *models, **fields):
        return result_of(self.order(*models, **fields), self.shown.append)

    def fill(self, *models, **fields):
        """Returns the first model's pin."""
        result = self.result(*models, **fields)
        assert "pins" in result, result
        return next(iter(result["pins"].values()), None)

    def refusal(self, *models, **fields):
        result = self.result(*models, **fields)
        assert "cause" in result, result
        return f"{result['cause']} Next: {result['next_step']}"

    def files(self, folder="api-chat"):
        return contents(self.root / folder)

    def folders(self):
        return {path.name for path in self.root.iterdir() if path.is_dir()} - {"downloads"}

    def parts(self):
        return list(self.root.glob("downloads/*.part"))

    def age(self, path, seconds):
        os.utime(self.root / path, (time.time() - seconds,) * 2)

    def start(self, *models, first="pass", **fields):
        """As its pod runs it, from the zip. `first` is code to run before."""
        (inputs := self._inputs / f"inputs-{len(self.processes)}").mkdir()
        (inputs / "modules.zip").write_bytes(base64.b64decode(zipped_code(MAIN)))
        (inputs / "order.json").write_text(json.dumps(self.order(*models, **fields)))
        script = (
            f"import sys; {first}; sys.path.insert(0, 'modules.zip'); import {MAIN} as it; "
            "assert 'modules.zip' in it.__file__; it.main('order.json', 'result.json')"
        )
        process = subprocess.Popen([sys.executable, "-IBuc", script], cwd=inputs, stdout=subprocess.PIPE, text=True)
        process.result_file = inputs / "result.json"
        self.processes.append(process)
        return process


def ended(process):
    assert process.wait(60) == 0
    return json.loads(process.result_file.read_text())

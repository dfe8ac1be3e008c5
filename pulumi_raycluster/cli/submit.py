"""`pulumi-raycluster submit NAME -- COMMAND`: runs a Ray job, with no Ray on this machine."""

from __future__ import annotations

import argparse
import hashlib
import shlex
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from ..agent.blanking import BlankedStream, blank_out
from ..errors import RolloutError, Unreachable
from ..kube.secrets import secret_texts
from ..kube.snapshot import find_pods
from ..spec.documents import decode, load_document
from ..spec.tree import Json
from .manifest import write
from .target import add_cluster_arguments, connect, note
from .tunnel import check_rights, find_head, tunnel
from .working_dir import pack

if TYPE_CHECKING:
    import httpx

_ENDED = ("SUCCEEDED", "FAILED", "STOPPED")
#: How long the head may be out of reach before the command gives up. The job is not affected.
_PATIENCE_SECONDS = 60
_NOT_RUN = 125


def add_command(commands: Any) -> None:
    parser = commands.add_parser(
        "submit",
        usage="%(prog)s NAME [options] -- COMMAND...",
        help="run a job with a working directory, print its log, and exit with its result",
        epilog=f"The exit code is the command's own, 1 if the job failed otherwise, and {_NOT_RUN} if it could not be "
        "submitted or followed.",
    )
    add_cluster_arguments(parser)
    parser.add_argument("command", nargs="+", metavar="COMMAND", help="each word reaches the job as it is")
    parser.add_argument("--working-dir", help="a folder to upload, or a remote URI; by default, the current folder")
    parser.add_argument("--runtime-env", type=Path, metavar="FILE", help="a runtime environment, in YAML or JSON")
    parser.add_argument("--entrypoint-num-cpus", type=float, metavar="N", help="CPUs to reserve for the command")
    parser.add_argument("--entrypoint-num-gpus", type=float, metavar="N", help="GPUs to reserve for the command")
    parser.add_argument("--submission-id", help="the job's id; by default, Ray picks one")
    parser.add_argument("--no-wait", action="store_true", help="print the job's id, and end once it is submitted")
    parser.set_defaults(run=run, error_code=_NOT_RUN)


def run(options: argparse.Namespace) -> int:
    import httpx

    environment = _runtime_env(options.runtime_env)
    folder = options.working_dir or environment.get("working_dir") or "."
    package = None if "://" in folder else pack(Path(folder), environment.pop("excludes", []))
    api = connect(options)
    check_rights(api)
    head = find_head(api, options)
    secrets = secret_texts(api, head.cluster, find_pods(api, head.cluster))
    # With authentication off, Ray refuses any request that carries a token.
    headers = {"Authorization": f"Bearer {token}"} if (token := head.token(api)) else {}
    with (
        tunnel(api, lambda: head) as url,
        httpx.Client(base_url=url, headers=headers, timeout=120, trust_env=False) as ray,
    ):
        environment["working_dir"] = _upload(ray, package) if package else folder
        job = {"entrypoint": shlex.join(options.command), "runtime_env": environment}
        job |= {key: getattr(options, key) for key in ("submission_id", "entrypoint_num_cpus", "entrypoint_num_gpus")}
        job_id = _call(ray, "POST", "/api/jobs/", json=job).json()["submission_id"]
        if options.no_wait:
            print(job_id)
            return 0
        note(f"Job {job_id} is submitted to {head.cluster}.")
        try:
            return _report(job_id, _follow(ray, f"/api/jobs/{quote(job_id, safe='')}", secrets), secrets)
        except (KeyboardInterrupt, Unreachable):
            note(f"Job {job_id} was not stopped. The dashboard shows it, and can be opened with `dashboard`.")
            raise


def _runtime_env(file: Path | None) -> Json:
    if not file:
        return {}
    try:
        environment = load_document(decode(file.read_bytes()))
    except (OSError, ValueError) as error:
        raise RolloutError(f"--runtime-env {file} cannot be read: {error}") from None
    if not isinstance(environment, dict):
        raise RolloutError(f"--runtime-env {file} is not a dict, such as `pip: [requests]`.")
    problems = []
    if not isinstance(environment.get("working_dir", ""), str):
        problems.append("working_dir: must be a folder or a URI")
    excludes = environment.get("excludes", [])
    if not isinstance(excludes, list) or not all(isinstance(each, str) for each in excludes):
        problems.append("excludes: must be a list of patterns")
    variables = environment.get("env_vars") or {}
    if not isinstance(variables, dict) or not all(isinstance(each, str) for each in variables.values()):
        problems.append("env_vars: must be a dict of names to text; put numbers in quotes")
    # Ray's own client would read these from this machine, and the head would look for them on its own.
    if isinstance(environment.get("pip"), str) or isinstance(environment.get("uv"), str):
        problems.append("pip, uv: a file is not uploaded; write [-r ${RAY_RUNTIME_ENV_CREATE_WORKING_DIR}/FILE]")
    if str(environment.get("conda")).endswith((".yml", ".yaml")):
        problems.append("conda: a file is not uploaded; put its content here")
    if not isinstance(modules := environment.get("py_modules") or [], list):
        problems.append("py_modules: must be a list of URIs")
    elif any("://" not in str(each) for each in modules):
        problems.append("py_modules: a local path is not uploaded; put the module in the working directory")
    if problems:
        raise RolloutError("\n  - ".join([f"--runtime-env {file} cannot be used:", *problems]))
    return environment


def _upload(ray: httpx.Client, package: bytes) -> str:
    name = f"_ray_pkg_{hashlib.sha256(package).hexdigest()[:16]}.zip"
    _call(ray, "PUT", f"/api/packages/gcs/{name}", content=package)
    return f"gcs://{name}"


def _follow(ray: httpx.Client, path: str, secrets: list[str]) -> Json:
    """Prints the job's log until the job has ended, and returns its details."""
    from ..kube.websocket import open_websocket

    printed, heard, stream = 0, time.monotonic(), BlankedStream(secrets)
    while True:
        try:
            # Ray sends the log from its start on each connection.
            with open_websocket(ray, f"{path}/logs/tail", {}) as log:
                position = 0
                for message in log.messages():
                    write(stream.feed(message[max(printed - position, 0) :]))
                    position += len(message)
                    printed = max(printed, position)
            heard = time.monotonic()
            job: Json = _call(ray, "GET", path).json()
            if job["status"] in _ENDED:
                # The connection may have broken just as the job ended.
                write(stream.feed(_call(ray, "GET", f"{path}/logs").json()["logs"].encode()[printed:], last=True))
                return job
        except Unreachable:
            if time.monotonic() - heard > _PATIENCE_SECONDS:
                raise
        time.sleep(1)


def _report(job_id: str, job: Json, secrets: list[str]) -> int:
    if job["status"] == "SUCCEEDED":
        note(f"Job {job_id} succeeded.")
        return 0
    code = job.get("driver_exit_code")
    # Ray's message for a command that has failed repeats the end of the log.
    reason = f" with exit code {code}." if code else f": {blank_out(str(job.get('message')), secrets)}"
    note(f"Job {job_id} {job['status'].lower()}{reason}")
    return 1 if not code else code if code > 0 else 128 - code


def _call(ray: httpx.Client, method: str, path: str, **options: Any) -> httpx.Response:
    from httpx import TransportError

    try:
        response = ray.request(method, path, **options)
    except TransportError as error:
        raise Unreachable(f"Ray's dashboard does not answer: {error}") from None
    if not response.is_success:
        # Ray answers with a whole traceback, whose last line has the reason.
        reason = response.text.strip().rpartition("\n")[2]
        raise RolloutError(f"Ray answers {response.status_code}: {reason}")
    return response

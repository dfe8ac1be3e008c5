"""`pulumi-raycluster submit NAME -- COMMAND`: runs a Ray job, with no Ray on this machine."""

import argparse
import shlex
import time
from contextlib import closing
from pathlib import Path
from typing import Any

from ..agent.blanking import BlankedStream, blank_out
from ..agent.runner.ray_jobs import ENDED, Away, LogCopy, RayJobs, Refusal
from ..errors import RolloutError
from ..kube.secrets import secret_texts
from ..kube.snapshot import find_pods
from ..rollout.runs.on_request import shell_code
from ..spec.documents import decode, load_document
from ..spec.tree import Json
from .manifest import write
from .target import NOT_RUN, add_cluster_arguments, choose_cluster, connect, note
from .tunnel import check_rights, find_head, tunnel
from .wake import wake_if_it_sleeps
from .working_dir import pack

#: How long the head may be out of reach before the command gives up. The job is not affected.
_PATIENCE_SECONDS = 60
_CALL_SECONDS = 120
#: For the working directory or the whole log, over a slow link.
_TRANSFER_SECONDS = 3600


def add_command(commands: Any) -> None:
    parser = commands.add_parser(
        "submit",
        usage="%(prog)s NAME [options] -- COMMAND...",
        help="run a job with a working directory, print its log, and exit with its result",
        epilog=f"The exit code is the command's own, 1 if the job failed otherwise, and {NOT_RUN} if it could not be "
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
    parser.set_defaults(run=run, error_code=NOT_RUN)


def run(options: argparse.Namespace) -> int:
    environment = _runtime_env(options.runtime_env)
    folder = options.working_dir or environment.get("working_dir") or "."
    package = None if "://" in folder else pack(Path(folder), environment.pop("excludes", []))
    api = connect(options)
    check_rights(api)
    wake_if_it_sleeps(api, choose_cluster(api, options)[1])
    head = find_head(api, options)
    secrets = secret_texts(api, head.cluster, find_pods(api, head.cluster))
    with tunnel(api, lambda: head) as address:
        ray = RayJobs(address, head.token(api))
        try:
            environment["working_dir"] = ray.upload_zip(package, _TRANSFER_SECONDS) if package else folder
            job_id = ray.submit(_submission(options, environment), _CALL_SECONDS)
            if options.no_wait:
                print(job_id)
                return 0
            note(f"Job {job_id} is submitted to {head.cluster}.")
            return _report(job_id, _follow(ray, job_id, secrets), secrets)
        except (Away, Refusal) as error:
            raise RolloutError(str(error)) from None


def _submission(options: argparse.Namespace, environment: Json) -> Json:
    given = {key: getattr(options, key) for key in ("submission_id", "entrypoint_num_cpus", "entrypoint_num_gpus")}
    return {"entrypoint": shlex.join(options.command), "runtime_env": environment, **given}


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
    if not isinstance(excludes, list) or not all(isinstance(pattern, str) for pattern in excludes):
        problems.append("excludes: must be a list of patterns")
    variables = environment.get("env_vars") or {}
    if not isinstance(variables, dict) or not all(isinstance(value, str) for value in variables.values()):
        problems.append("env_vars: must be a dict of names to text; put numbers in quotes")
    # Ray's own client would read these from this machine, and the head would look for them on its own.
    if isinstance(environment.get("pip"), str) or isinstance(environment.get("uv"), str):
        problems.append("pip, uv: a file is not uploaded; write [-r ${RAY_RUNTIME_ENV_CREATE_WORKING_DIR}/FILE]")
    if str(environment.get("conda")).endswith((".yml", ".yaml")):
        problems.append("conda: a file is not uploaded; put its content here")
    if not isinstance(modules := environment.get("py_modules") or [], list):
        problems.append("py_modules: must be a list of URIs")
    elif any("://" not in str(module) for module in modules):
        problems.append("py_modules: a local path is not uploaded; put the module in the working directory")
    if problems:
        raise RolloutError("\n  - ".join([f"--runtime-env {file} cannot be used:", *problems]))
    return environment


def _follow(ray: RayJobs, job_id: str, secrets: list[str]) -> Json:
    """Prints the job's log until the job has ended, and returns its details."""
    stream = BlankedStream(secrets)
    try:
        with closing(LogCopy(ray, job_id, lambda piece: write(stream.feed(piece)))) as log:
            job = _wait_for_end(ray, job_id, log)
    except (KeyboardInterrupt, Away):
        note(f"Job {job_id} was not stopped. The dashboard shows it, and can be opened with `dashboard`.")
        raise
    write(stream.feed(b"", last=True))
    return job


def _wait_for_end(ray: RayJobs, job_id: str, log: LogCopy) -> Json:
    began = heard = time.monotonic()
    while True:
        try:
            if not (job := ray.find(job_id, _CALL_SECONDS)):
                raise RolloutError(f"Ray no longer knows job {job_id}, so its head was replaced.", "submit it again.")
            log.follow(job)
            if job["status"] in ENDED:
                log.read_rest(_TRANSFER_SECONDS)
                return job
            heard = time.monotonic()
        except Away:
            if time.monotonic() - heard > _PATIENCE_SECONDS:
                raise
        # Each look is a port-forward through the API server, so a long job is looked at less often.
        time.sleep(min(1 + (time.monotonic() - began) / 60, 5))


def _report(job_id: str, job: Json, secrets: list[str]) -> int:
    if job["status"] == "SUCCEEDED":
        note(f"Job {job_id} succeeded.")
        return 0
    code = job.get("driver_exit_code")
    # Ray's message for a command that has failed repeats the end of the log.
    reason = f" with exit code {code}." if code else f": {blank_out(str(job.get('message')), secrets)}"
    note(f"Job {job_id} {job['status'].lower()}{reason}")
    return shell_code(code, succeeded=False)

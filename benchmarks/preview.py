"""What a preview costs: against the same Kubernetes objects alone, and as a stack grows."""

import json
import os
import subprocess
import time

from tests.live.service import IMAGE, first_arguments

from .bench import new_stack
from .figures import Figure

HEADER = "from pulumi_raycluster import RayCluster, RayService\n"
CLUSTERS = f"for n in range(COUNT): RayCluster(f'c{{n}}', image={IMAGE!r}, workers={{'cpu': {{}}}})"
GROUPS = f"RayCluster('c', image={IMAGE!r}, workers={{f'g{{n}}': {{}} for n in range(COUNT)}})"
# With the same untyped resources that the package uses, since importing the typed ones takes longer than all else.
BARE = """
import json, pulumi
from importlib.metadata import version
options = pulumi.ResourceOptions(version=version("pulumi-kubernetes"))
for kind, name, props in json.load(open("objects.json")):
    pulumi.CustomResource(kind, name, props, options)
"""


def write(stack, program):
    (stack.folder / "__main__.py").write_text(program)
    return stack


def preview(stack, *flags):
    """Its seconds, and the megabytes of its largest process."""
    began = time.monotonic()
    command = ["pulumi", "preview", "--non-interactive", *flags]
    process = subprocess.Popen(command, cwd=stack.folder, env=stack.env, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == 0
    return time.monotonic() - began, usage.ru_maxrss / 1000


def unchanged(rounds):
    with new_stack() as ours, new_stack() as bare:
        # Suspended, it has every object and no pod.
        write(ours, f"{HEADER}RayService('api', suspend=True, **{first_arguments()!r})").up().succeeds()
        state = json.loads(ours.run("stack", "export", "--show-secrets").succeeds().output)["deployment"]["resources"]
        objects = [
            (r["type"], r["urn"].rpartition("::")[2], r["inputs"]) for r in state if r["type"][:11] == "kubernetes:"
        ]
        for _, _, props in objects:
            if "plaintext" in props.get("data", {}):
                props["data"] = json.loads(props["data"]["plaintext"])
        (bare.folder / "objects.json").write_text(json.dumps(objects).replace(ours.namespace.name, bare.namespace.name))
        write(bare, BARE).up("--parallel=1").succeeds()
        pairs = [[preview(each, "--expect-no-changes")[0] for each in (ours, bare)] for _ in range(rounds)]
    return Figure(
        "Preview of an unchanged service", "s", [a for a, _ in pairs], "Its objects alone", [b for _, b in pairs], 1.5
    )


def growth(rounds, what, program, **env):
    with new_stack() as stack:
        stack.env |= env
        runs = [
            [preview(write(stack, HEADER + program.replace("COUNT", count))) for count in ("100", "10")]
            for _ in range(rounds)
        ]
    for index, (cost, unit) in enumerate((("time", "s"), ("memory", "MB"))):
        many, few = ([run[side][index] for run in runs] for side in (0, 1))
        yield Figure(f"Preview of 100 {what}, {cost}", unit, many, f"10 {what}", few, 10)


def measure(rounds):
    return [
        unchanged(rounds),
        *growth(rounds, "clusters", CLUSTERS),
        # The engine serialises the whole state after each step, in a preview too.
        *growth(rounds, "clusters with checkpoints off", CLUSTERS, PULUMI_SKIP_CHECKPOINTS="true"),
        *growth(rounds, "worker groups", GROUPS),
    ]

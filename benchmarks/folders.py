"""What a folder of code costs in a preview and in the state: one at the limit of size, and one of many files."""

import random

from tests.folders import folder_with
from tests.live.service import IMAGE, first_arguments

from .bench import new_stack
from .figures import Figure
from .preview import HEADER, preview, write

SOURCE_FILES = 500
MANY, FEW = 10_000, 1_000
_SERVICE = f"RayService('api', suspend=True, cluster={{'image': {IMAGE!r}}}, "
#: Each way to ship the folder `app`. Suspended, a component has every object and no pod.
PROGRAMS = {
    "`files`": _SERVICE + "serve={'applications': [{'import_path': 'a:b'}]}, files='app')",
    "Serve's `working_dir`": (
        _SERVICE + "serve={'applications': [{'import_path': 'a:b', 'runtime_env': {'working_dir': 'app'}}]})"
    ),
    "a job's `working_dir`": (
        "from pulumi_raycluster import RayJob\n"
        f"RayJob('train', suspend=True, cluster={{'image': {IMAGE!r}}}, entrypoint='true', "
        "runtime_env={'working_dir': 'app'})"
    ),
}


def fill(folder):
    chance = random.Random(1)
    folder.mkdir()
    (folder / "weights.bin").write_bytes(chance.randbytes(7_000_000))
    for number in range(SOURCE_FILES):
        (folder / f"module_{number}.py").write_text(f"TABLE = {chance.randbytes(2200).hex()!r}")


def fill_with_tiny_files(folder, count):
    folder_with(folder, {f"package_{number // 100}/module_{number}.py": f"N = {number}" for number in range(count)})


def many_files(rounds, way, program):
    with new_stack() as many, new_stack() as few:

        def figure(moment, *flags):
            pairs = [[preview(stack, *flags)[0] for stack in (many, few)] for _ in range(rounds)]
            ours, theirs = map(list, zip(*pairs, strict=True))
            return Figure(f"{moment}, {MANY:,} files as {way}", "s", ours, f"{FEW:,} files", theirs, 2)

        for stack, count in ((many, MANY), (few, FEW)):
            fill_with_tiny_files(write(stack, HEADER + program).folder / "app", count)
        yield figure("First preview")
        for stack in (many, few):
            stack.up().succeeds()
        yield figure("Preview of no change", "--expect-no-changes")
        for stack in (many, few):
            folder_with(stack.folder / "app", {"package_0/module_0.py": "N = None"})
        yield figure("Preview of an edited file")


def large_files(rounds):
    with new_stack() as folder, new_stack() as text:
        fill(folder.folder / "app")
        for stack, arguments in ((folder, first_arguments() | {"files": "app"}), (text, first_arguments())):
            write(stack, f"{HEADER}RayService('api', suspend=True, **{arguments!r})").up().succeeds()
        pairs = [[preview(each, "--expect-no-changes")[0] for each in (folder, text)] for _ in range(rounds)]
        sizes = [[len(each.state()) / 1e6] for each in (folder, text)]
    subject = f"{SOURCE_FILES + 1} files of 8 MB"
    return [
        Figure(f"Preview with {subject}", "s", [a for a, _ in pairs], "One text", [b for _, b in pairs]),
        Figure(f"State with {subject}", "MB", sizes[0], "One text", sizes[1]),
    ]


def measure(rounds):
    counts = [figure for way, program in PROGRAMS.items() for figure in many_files(rounds, way, program)]
    return [*large_files(rounds), *counts]

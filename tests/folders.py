import subprocess

from pulumi_raycluster.packing.folders import read_folder
from pulumi_raycluster.packing.selection import Rules


def folder_with(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def shipped_files(folder, excludes=()):
    return list(read_folder(folder, Rules(tuple(excludes))).files)


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


def repository_with(folder, files, tracked):
    git(folder_with(folder, files), "init")
    git(folder, "add", "--force", *tracked)
    return folder

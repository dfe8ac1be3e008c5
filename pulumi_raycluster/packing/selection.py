"""The rules by which the files of a folder or an archive are chosen, and the outcome."""

from dataclasses import dataclass, field

from .patterns import asking_for


@dataclass(frozen=True)
class Rules:
    #: The user's patterns. They start at the folder, and may bring files back.
    excludes: tuple[str, ...] = ()
    #: A job's `runtime_env.excludes`. They start at the top of `files`, and only leave files out.
    job_excludes: tuple[str, ...] = ()
    #: Where the folder goes in `files`, with a slash at its end, or nothing for the top.
    place: str = ""
    #: Chooses as release 0.2 did, which knew no credential but .env and did not ask git. Pods may still hold that.
    earlier: bool = False


@dataclass
class Selection:
    """Names start at the folder. A single file has the empty name."""

    files: dict[str, bytes] = field(default_factory=dict)
    #: What each credential that is left out seems to be.
    credentials: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    #: Whether the earlier rules may choose other files.
    differs: bool = False


def credential_warning(name: str, kind: str, patterns: str) -> str:
    """`patterns` is where the user writes them."""
    advice = f"to ship it, add {asking_for(name)!r} to {patterns}, or else list it there to end this warning"
    return f"{name!r} is left out, because it looks like {kind}; {advice}"

"""The line of a failed rollout's error that says what serves now."""

from ..loop.state import State


def describe_going_back(before: State, after: State, failed: str) -> str:
    serving, generation = after.serving, after[failed]
    if serving == generation:
        report, workers = generation.snapshot.report, ""
        if report and report["failure"] and report["failure"]["config"] == report["config"]:
            config = "but its last good Serve config fails too. Its agent keeps trying that config"
        elif report and report["running"] and not generation.snapshot.shortages():
            config = "with its last good Serve config"
        else:
            config = "but its last good Serve config is not running yet"
        if generation.loses_workers:
            workers = " Its workers are put back."
        return f"{failed} keeps the traffic, {config}.{workers}"
    line = f"{failed} keeps its pods until {generation.kept_until}" if generation.kept_until else f"{failed} is parked"
    if not serving:
        return f"{line}."
    if before.stepping:
        return f"{line}, and {serving.name} has all the traffic again."
    is_woken = serving.has_head and not before[serving.name].has_head
    return f"{line}, and {serving.name} {'is starting again' if is_woken else 'keeps the traffic'}."

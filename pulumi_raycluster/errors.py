"""Failures whose message is written for the user, and is shown without a traceback."""


class RolloutError(Exception):
    pass


class Unreachable(RolloutError):
    """The API server did not answer, and may later."""


class Refused(RolloutError):
    """The API server or the login said no, and will again."""


class Forbidden(Refused):
    """The login lacks a right."""

    @property
    def problem(self) -> str:
        """Without the next step, which is written for a deployer."""
        return str(self).partition("\nNext: ")[0]


class RequestsFailed(RolloutError):
    """A check, the canary or a further replica has failed, and only the application's log can say why."""


class DoesNotFit(RolloutError):
    """The replicas of a step ask for more than its workers have."""


class StillQueued(RolloutError):
    """The time ran out while Kueue had not admitted the cluster."""


class WrongImage(RolloutError):
    """An image cannot be pulled, or cannot join the cluster."""

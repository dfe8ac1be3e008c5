"""One deployment for the tests of a module, each of which must also pass alone and in any order.

So a test expects what it finds, such as `service.selected` and `service.version`, and leaves the deployment fit for the
others. One that cannot has the mark `spoils`, and stands last in its file, where that costs no second deploy.
"""

from contextlib import ExitStack


class Shared:
    def __init__(self, new_stack):
        self._new_stack, self._deployed = new_stack, None
        #: What is to end with the deployment.
        self.cleanup = ExitStack()

    def get(self, deploy):
        """Returns what `deploy` has made of an empty stack. It is called only if nothing is deployed."""
        if self._deployed is None:
            self._deployed = deploy(self.cleanup.enter_context(self._new_stack()))
        return self._deployed

    def discard(self):
        self._deployed = None
        self.cleanup.close()

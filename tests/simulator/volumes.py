"""Claims and their provisioner, the folders of the model cache, the hub, and a download as `fetcher/` does it."""

from typing import NamedTuple

from pulumi_raycluster.kube.snapshot import find_workloads
from pulumi_raycluster.render.image_check import pod_of
from pulumi_raycluster.render.models import mounted_folders
from pulumi_raycluster.spec.tree import dig
from tests.simulator.controllers import name_of, runs_ray

CLAIM = "PersistentVolumeClaim"
_CLASSES = ("shared", "faster")


class Folder(NamedTuple):
    version: str
    #: The seconds of downloading that it still lacks.
    lacks: int


def claims_of(spec):
    return list(filter(None, (dig(each, "persistentVolumeClaim", "claimName") for each in spec.get("volumes", []))))


def add_event(server, subject, reason, message):
    """The garbage collector stands in for its expiry."""
    uid = subject["metadata"]["uid"]
    if not server.get("Event", name := f"{uid}-{reason}"):
        event = {"involvedObject": {"uid": uid}, "reason": reason, "message": message}
        server.create({"kind": "Event", "metadata": {"name": name, "ownerReferences": [{"uid": uid}]}, **event})


class Volumes:
    """The hub lacks the repository "missing", and each branch has moved whenever it is asked."""

    def __init__(self, server):
        self._server = server
        self.bind_seconds, self.download_seconds = 2, 3
        #: "answers", "stalls" in a file, or is "unreachable".
        self.hub = "answers"
        #: Why no node can mount a volume.
        self.mount_error = None
        self.users_claims, self.commits, self.downloads = [], 0, 0
        #: Each Folder, by its claim's uid and its name.
        self.folders = {}
        #: The version that pods first loaded from the folders of each name.
        self.loaded = {}
        #: The promises that have been broken.
        self.harm = []
        self._pending_since = {}

    def add_users_claim(self, name, mode="ReadWriteMany"):
        claim = {"metadata": {"name": name}, "spec": {"accessModes": [mode]}, "status": {"phase": "Bound"}}
        self._server.create({"kind": CLAIM, **claim})
        self.users_claims = sorted({*self.users_claims, name})

    def step(self, now):
        for claim in self._server.find(CLAIM):
            if dig(claim, "status", "phase") != "Bound":
                waited = now - self._pending_since.setdefault(claim["metadata"]["uid"], now)
                storage_class = claim["spec"]["storageClassName"]
                if storage_class not in _CLASSES:
                    message = f'storageclass.storage.k8s.io "{storage_class}" not found'
                    add_event(self._server, claim, "ProvisioningFailed", message)
                else:
                    add_event(self._server, claim, "Provisioning", "External provisioner is provisioning volume")
                phase = "Bound" if storage_class in _CLASSES and waited >= self.bind_seconds else "Pending"
                self._server.patch(CLAIM, name_of(claim), {"status": {"phase": phase}})

    def can_schedule(self, pod):
        return all(dig(self._server.get(CLAIM, name), "status", "phase") == "Bound" for name in claims_of(pod["spec"]))

    def mount(self, pod):
        if self.mount_error and claims_of(pod["spec"]):
            add_event(self._server, pod, "FailedMount", self.mount_error)
            return False
        return True

    def mounts(self, spec):
        """The keys of the folders of a PodSpec."""
        uids = {name: dig(self._server.get(CLAIM, name), "metadata", "uid") for name in claims_of(spec)}
        return [(uid, folder) for name, uid in uids.items() for folder in mounted_folders(spec, name)]

    def incomplete(self, spec):
        return [key[1] for key in self.mounts(spec) if key not in self.folders or self.folders[key].lacks]

    def started(self, pod):
        if not runs_ray(pod):
            return
        if incomplete := self.incomplete(pod["spec"]):
            self.harm.append(f"{name_of(pod)} starts without the whole of {incomplete}")
            return
        for key in self.mounts(pod["spec"]):
            if self.loaded.setdefault(key[1], version := self.folders[key].version) != version:
                self.harm.append(f"The pin of {key[1]} has moved from {self.loaded[key[1]]} to {version}")

    def begin(self, order):
        """Resolves the models that are not whole, and prunes. Returns the fetcher's result if it fails."""
        for model in order["models"].values():
            found = self.folders.get(key := (order["claim"], model["folder"]))
            if found and not found.lacks and model["pin"] in (None, found.version):
                continue
            if self.hub == "unreachable" or model["source"].endswith("missing"):
                why = "no route to host" if self.hub == "unreachable" else "it does not exist."
                return {"cause": f"{model['source']} cannot be fetched: {why}", "next_step": "check the source."}
            self.commits += 1
            version = model["pin"] or f"commit-{self.commits}"
            if not found or found.version != version:
                self._remove(key)
                self.folders[key] = Folder(version, self.download_seconds)
        kept = {*order["in_use"], *order["writable"], *(model["folder"] for model in order["models"].values())}
        for claim, name in list(self.folders):
            if claim == order["claim"] and name.startswith(order["prefix"]) and name not in kept:
                self._remove((claim, name))
        return None

    def download(self, order, seconds):
        """Returns the fetcher's result, or else its line of progress."""
        keys = {key: (order["claim"], model["folder"]) for key, model in order["models"].items()}
        for key in keys.values() if self.hub == "answers" else ():
            version, lacks = self.folders[key]
            self.folders[key] = Folder(version, max(0, lacks - seconds))
            self.downloads += 0 < lacks <= seconds
        if lacks := sum(self.folders[key].lacks for key in keys.values()):
            return f"fetching chat: {lacks} GB to go"
        self.folders |= {(order["claim"], name): Folder("", 0) for name in order["writable"]}
        return {"pins": {name: self.folders[key].version for name, key in keys.items()}}

    def _remove(self, key):
        users = [(each, pod_of(each)) for each in find_workloads(self._server, {})]
        users += [(pod, pod["spec"]) for pod in self._server.find("Pod")]
        if self.folders.pop(key, None):
            self.harm += [f"{key[1]} is removed under {name_of(it)}" for it, spec in users if key in self.mounts(spec)]

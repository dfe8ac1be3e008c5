"""Token authentication, as the manifest has chosen it."""

from ...spec.security import CLIENT_TOKEN_KEY
from ..source import Node
from ..unsupported import refuse
from .template import ray_container


def take_auth(cluster: Node) -> dict[str, Node]:
    options = cluster["authOptions"]
    mode, secret = options["mode"], options["secretName"]
    containers = [ray_container(group) for group in (cluster["headGroupSpec"], *cluster["workerGroupSpecs"])]
    refuse(options, "AuthOptions", "enableK8sTokenAuth")
    if mode.value != "token":
        if options.given and not mode.value:
            options.notice("has no mode, so authentication is off, as under the operator; set mode to 'token'")
        secret.drop("it has no effect unless mode is 'token'")
        if containers[0]["envFrom"].value and not containers[0]["env"].named("RAY_AUTH_MODE").given:
            containers[0]["envFrom"].notice("cannot turn authentication on; if it holds RAY_AUTH_MODE, set authOptions")
        return {"auth": options.becomes(False)}
    for container in containers:
        if (repeated := container["env"].named("RAY_AUTH_MODE"))["value"].value == "token":
            repeated.take()
    if not secret.value:
        mode.notice(f"a new token is generated, in the Secret <name>-auth under {CLIENT_TOKEN_KEY}")
    return {"auth_token": secret.becomes({"secret": secret, "key": CLIENT_TOKEN_KEY} if secret.value else None)}

"""A real Redis inside the lab, with a plain port, a TLS port and a user of its own."""

import subprocess

from tests.live.lab import INSIDE, NODE_ADDRESS, cluster, eventually
from tests.live.stack import Code

PASSWORD = "s3cret pa$$word"


class Redis:
    plain_address = f"{NODE_ADDRESS}:6390"

    def __init__(self, folder, namespace):
        self._program = cluster("tool", "redis-server")
        key, certificate = folder / "redis.key", folder / "redis.crt"
        subject = ["-subj", "/CN=redis", "-addext", f"subjectAltName=IP:{NODE_ADDRESS}"]
        files = ["-keyout", key, "-out", certificate]
        subprocess.run(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *files, *subject], check=True)
        namespace.kubectl(
            "create", "secret", "generic", "redis", f"--from-file=ca={certificate}", "--from-literal=user=ray"
        )
        (folder / "redis.conf").write_text(
            f'port 6390\ntls-port 6391\ntls-cert-file {certificate}\ntls-key-file {key}\ntls-auth-clients no\nsave ""\n'
            f'loglevel warning\nrequirepass admin\nuser ray on ">{PASSWORD}" ~* &* +@all\n'
        )
        self.process = subprocess.Popen([*INSIDE, self._program, folder / "redis.conf"])
        eventually(lambda: self.ask("set", "someone-elses", "1") == "OK", 20, "Redis starts")
        self.settings = {
            "redis_address": f"rediss://{NODE_ADDRESS}:6391",
            "redis_username": {"secret": "redis", "key": "user"},
            "redis_password": Code(f"pulumi.Output.secret({PASSWORD!r})"),
            "redis_ca": {"secret": "redis", "key": "ca"},
            "storage_prefix": "prod",
        }

    def ask(self, *command):
        client = [self._program.replace("bin/redis-server", "bin/redis-cli"), "-p", "6390", "-a", "admin"]
        return subprocess.run([*INSIDE, *client, *command], capture_output=True, text=True).stdout.strip()

    def storage_namespaces(self):
        return {key.partition("@")[0] for key in self.ask("keys", "RAY*").split()}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait()

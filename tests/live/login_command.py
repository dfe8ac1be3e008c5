"""An exec plugin: `login_command.py ADMIN_KUBECONFIG NAMESPACE [SECONDS]`. Its tokens are bound to Secrets."""

import datetime
import json
import subprocess
import sys
import uuid

kubectl = ["kubectl", f"--kubeconfig={sys.argv[1]}", "--context=lab", f"--namespace={sys.argv[2]}"]
name = f"login-{uuid.uuid4().hex}"
secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name, "labels": {"login": "yes"}}}
subprocess.check_output([*kubectl, "create", "-f", "-"], input=json.dumps(secret).encode())
bound = ["--bound-object-kind=Secret", f"--bound-object-name={name}"]
status = {"token": subprocess.check_output([*kubectl, "create", "token", "deployer", *bound], text=True).strip()}
if seconds := sys.argv[3:]:
    end = datetime.datetime.now(datetime.timezone.utc) + datetime.timedelta(seconds=int(*seconds))
    status["expirationTimestamp"] = end.strftime("%Y-%m-%dT%H:%M:%SZ")
print(json.dumps({"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": status}))

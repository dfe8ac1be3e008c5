import base64
import json
import textwrap

import pytest
import yaml

from pulumi_raycluster.packing.credentials import credential_in
from tests.keys import armoured, letters

KEY, CERTIFICATE, TOKEN = armoured(), armoured("CERTIFICATE"), "hf_" + letters(34)
HEADER, FOOTER = KEY.splitlines()[0], KEY.splitlines()[-1]


def kubeconfig(**user):
    return {"apiVersion": "v1", "kind": "Config", "clusters": [], "users": [{"name": "me", "user": user}]}


def secret(**data):
    return yaml.dump({"apiVersion": "v1", "kind": "Secret", "stringData": data})


CREDENTIALS = {
    "a private key": {
        **{label: armoured(label) for label in ("RSA PRIVATE KEY", "OPENSSH PRIVATE KEY", "ENCRYPTED PRIVATE KEY")},
        "pgp": "My key:\n" + armoured("PGP PRIVATE KEY BLOCK", "Comment: mine\n\n"),
        "from Windows": "\ufeff" + KEY.replace("\n", "\r\n"),
        "after a certificate": CERTIFICATE + KEY,
        "after much data": "1,2,3\n" * 100_000 + KEY,
        "in json": json.dumps({"tls": {"key": KEY}}),
        "in json in json": json.dumps({"account": json.dumps({"key": KEY})}),
        "in yaml": "tls:\n  key: |\n" + textwrap.indent(KEY, " " * 40),
        "in source": "KEY = (\n" + "".join(f"    {line!r}\n" for line in KEY.splitlines(True)) + ")",
        "in base64": "tls.key: " + base64.b64encode(KEY.encode()).decode(),
        "putty": "PuTTY-User-Key-File-3: ssh-ed25519\nEncryption: none\n",
        "jwk": json.dumps({"keys": [{"kty": "EC", "x": letters(43), "d": letters(43)}]}),
        "pkcs8": bytes.fromhex("302e020100300506032b657004220420") + bytes(32),
        "pkcs1": bytes.fromhex("308204a30201000282010100") + bytes(32),
    },
    "a key store": {
        "pkcs12": bytes.fromhex("308209c70201033082097d06092a864886f70d010701") + bytes(32),
        "java": bytes.fromhex("feedfeed000000020000000100000001") + bytes(32),
    },
    "a cloud credential": {
        "service account": json.dumps({"type": "service_account", "private_key": letters(40)}),
        "default credentials": json.dumps({"client_id": "a", "refresh_token": letters(40)}, indent=2),
        "oauth client": json.dumps({"installed": {"token_uri": "a", "client_secret": letters(24)}}),
        "aws": f"# Mine\n[work]\naws_access_key_id = A\naws_secret_access_key = {letters(12)}\n",
        "aws in a script": f"#!/bin/sh\nexport AWS_SECRET_ACCESS_KEY='{letters(40)}'\n",
        "aws console": f"Access key ID,Secret access key\nA,{letters(40)}\n",
        "aws session": json.dumps({"Credentials": {"AccessKeyId": "A", "SecretAccessKey": letters(40)}}),
        "azure": json.dumps({"appId": "a", "tenant": "b", "password": letters(30)}),
    },
    "a kubeconfig": {
        "token": yaml.dump(kubeconfig(token=letters(20))),
        "key": json.dumps(kubeconfig(**{"client-key-data": letters(20)})),
        "oidc": yaml.dump(kubeconfig(**{"auth-provider": {"config": {"refresh-token": letters(20)}}})),
    },
    "a registry's login": {"docker": json.dumps({"auths": {"example.invalid": {"auth": letters(20)}}}, indent="\t")},
    "a Kubernetes Secret": {"second document": "kind: Namespace\n---\n" + secret(password=letters(12))},
    "a file of passwords or tokens": {
        "token": TOKEN + "\n",
        "stored tokens": f"[work]\nhf_token = {TOKEN}\n",
        "npm": f"registry=https://example.invalid\n//example.invalid/:_authToken={letters(36)}",
        "netrc": f"machine example.invalid\n  login me\n  password {letters(12)}\n",
        "git": f"https://me:{letters(12)}@example.invalid\n",
    },
    "Terraform's state or secrets": {"state": json.dumps({"version": 4, "terraform_version": "1.9.0", "serial": 1})},
}
NAMES = """.env .env.local prod.env .envrc .aws/credentials home/.ssh/id_ed25519 .netrc .pypirc .npmrc .git-credentials
    .kube/config .docker/config.json .cache/huggingface/token terraform.tfstate client.P12 example.com.key
    application_default_credentials.json"""
HARMLESS = {
    "check.py": f"def is_key(text):\n    return text.startswith({HEADER!r})\n",
    "wrap.py": f"HEADER = {HEADER!r}\nfirstLineOfTheKeyInBase64 = None\nFOOTER = {FOOTER!r}\n",
    "README.md": f"Paste it:\n{HEADER}\n{letters(64)}...\n{FOOTER}\nexport HF_TOKEN=hf_{'x' * 34}\n",
    "guide.md": f"Write:\n\n[default]\naws_secret_access_key = SECRET\n{HEADER}\n{'X' * 64}\n{FOOTER}\n",
    "client.py": "client(\n    aws_secret_access_key=secret,\n)\n_password = read()\n",
    "credentials.py": "users: list = []\nprivate_key: str = load()\n",
    "ca.pem": CERTIFICATE,
    "server.key": armoured("PUBLIC KEY"),
    "id_rsa.pub": f"ssh-rsa {letters(100)}",
    "ca.yaml": "ca.crt: " + base64.b64encode(CERTIFICATE.encode()).decode(),
    "jwks.json": json.dumps({"keys": [{"kty": "RSA", "n": letters(43), "e": "AQAB"}]}),
    "cluster.yaml": yaml.dump(kubeconfig(exec={"command": "aws"})),
    "docker.json": json.dumps({"auths": {"example.invalid": {}}, "credsStore": "desktop"}),
    "account.json": json.dumps({"type": "service_account", "private_key": "<your key>"}),
    "schema.json": json.dumps({"type": "object", "properties": {"private_key": {"type": "string"}}}),
    "secret.yaml": secret(password="${PASSWORD}"),
    "npm.ini": "//example.invalid/:_authToken=${NPM_TOKEN}\n",
    "users.json": json.dumps({"users": [{"name": "a"}, "b", None]}),
    "tokenizer/token": "hello",
    "config": "a = 1",
    "example.env": "TOKEN=",
    "prod.env.example": "TOKEN=",
}


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


@pytest.mark.parametrize(("kind", "form"), [(kind, form) for kind, forms in CREDENTIALS.items() for form in forms])
def test_a_credential_is_known_under_any_name(kind, form):
    assert credential_in("app/notes.txt", as_bytes(CREDENTIALS[kind][form])) == kind


@pytest.mark.parametrize("name", NAMES.split())
def test_a_credential_is_known_by_its_name(name):
    assert credential_in(name, b"placeholder\n")


@pytest.mark.parametrize("name", HARMLESS)
def test_what_only_resembles_a_credential_is_none(name):
    assert credential_in(name, as_bytes(HARMLESS[name])) is None

"""Knows a credential by its file's name or by its content.

A wrong guess takes a file away from the user's code. So content counts only where it has the shape of the real thing,
and not where code or a manual mentions one.
"""

import base64
import re
from collections.abc import Iterator
from fnmatch import translate
from typing import Any

from ..spec.documents import load_documents
from ..spec.tree import Json, dig

_NAMES = {
    "a file of environment variables": ".env .env.* *.env .envrc",
    "a private key": """id_rsa id_dsa id_ecdsa id_ecdsa_sk id_ed25519 id_ed25519_sk *.key *.ppk key.pem *[-_.]key.pem
        privkey*.pem private.pem secring.gpg""",
    "a key store": "*.p12 *.pfx *.jks *.keystore *.kdbx *.keytab",
    "a file of passwords or tokens": """.netrc _netrc .git-credentials .pypirc .npmrc .pgpass .my.cnf .htpasswd
        .vault-token .dockercfg .dockerconfigjson .docker/config.json containers/auth.json gh/hosts.yml kaggle.json
        huggingface/token huggingface/stored_tokens .huggingface/token .ray/auth_token .streamlit/secrets.toml
        .databrickscfg .cargo/credentials .cargo/credentials.toml .gem/credentials pypoetry/auth.toml""",
    "a cloud credential": """.aws/credentials .boto .s3cfg .passwd-s3fs rclone.conf credentials.json
        application_default_credentials.json client_secret*.json gcloud/credentials.db gcloud/access_tokens.db
        .azure/accesstokens.json .azure/msal_token_cache.* .azure/service_principal_entries.*""",
    "a kubeconfig": ".kube/config kubeconfig *.kubeconfig",
    "Terraform's state or secrets": "*.tfstate *.tfstate.backup *.tfvars .terraformrc credentials.tfrc.json",
}
#: For each kind, its patterns of a name, and those that also give the folder.
_BY_NAME = {
    kind: [
        re.compile("|".join(translate(name) for name in names.split() if ("/" in name) == with_folder) or "(?!)")
        for with_folder in (False, True)
    ]
    for kind, names in _NAMES.items()
}
_SAMPLE = re.compile(r"(^|[-_.])(example|sample|template|dist|defaults|public|pub|truststore)(\.\w+)?$")
_PUBLIC = re.compile(rb"\s*(-----BEGIN [A-Z ]*(PUBLIC KEY|CERTIFICATE)|ssh-(rsa|ed25519) |PK\x03\x04)")

_ARMOUR = re.compile(rb"BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK| )?-{4,5}")
_KEY_TEXT = re.compile(rb"[A-Za-z0-9+/]{20,}")
#: "-----BEGIN " in base64, as a Kubernetes Secret holds it.
_ENCODED_ARMOUR = re.compile(rb"LS0tLS1CRUdJTi[A-Za-z0-9+/]{50,}")
_SHORTEST_KEY, _LONGEST_KEY = 40, 20_000

_LENGTH, _PKCS = rb"(?:[\x00-\x80]|\x81.|\x82..|\x83...)", rb"\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01"
_SEQUENCE = rb"\x30" + _LENGTH
_TOKEN = (
    rb"(?:hf_[A-Za-z0-9]{30,}|gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,}|glpat-[-\w]{20,}|npm_[A-Za-z0-9]{30,}"
    rb"|pypi-AgE[-\w]{30,}|sk-(?:proj|ant|svcacct)-[-\w]{30,}|sk-[A-Za-z0-9]{32,}|xox[abpr]-[-\w]{20,}"
    rb"|hvs\.[-\w]{24,}|pul-[0-9a-f]{40}|AGE-SECRET-KEY-1[A-Z0-9]{50,}|eyJ[-\w]{10,}\.eyJ[-\w]{10,}\.[-\w]{20,})"
)
#: How a file begins, after any blank lines and comments.
_BEGINNINGS = {
    "a private key": [
        rb"-{4,5} ?" + _ARMOUR.pattern,
        rb"PuTTY-User-Key-File-\d+:",
        # In binary: PKCS #8, the same encrypted, PKCS #1, SEC 1, and OpenPGP with RSA or a curve.
        _SEQUENCE + rb"\x02\x01[\x00\x01]\x30.\x06[\x03-\x09][\x2a\x2b]",
        _SEQUENCE + _SEQUENCE + _PKCS + rb"\x05\x0d",
        _SEQUENCE + rb"\x02\x01\x00\x02[\x81\x82]",
        _SEQUENCE + rb"\x02\x01\x01\x04[\x20\x30\x42]",
        rb"\x95..\x04....\x01[\x08\x0c\x10]\x00|\x94.\x04....[\x13\x16][\x05\x08\x09][\x2a\x2b]",
    ],
    # PKCS #12, and Java's own with a key in it.
    "a key store": [_SEQUENCE + rb"\x02\x01\x03" + _SEQUENCE + _PKCS + rb"\x07", rb"\xfe\xed\xfe\xed.{8}\0\0\0\x01"],
    "a file of passwords or tokens": [
        _TOKEN + rb"\s*\Z",
        rb"machine\s+\S+\s+(?:login\s+\S+\s+)?password\s+\S",
        rb"https?://[^\s:/@]+:[^\s/@$]+@[-\w.:%]+/?\s*(?:\n|\Z)",
    ],
    "a cloud credential": [rb"(?:User ?name,)?(?:Password,)?Access key ID,Secret access key"],
    "Terraform's state or secrets": [rb'\{(?=.{0,500}"terraform_version":).{0,500}"(?:serial|lineage|resources)":'],
}
_COMMENTS = re.compile(rb"(?:\xef\xbb\xbf)?(?:\s*[#;][^\n]*\n)*\s*")
_BY_BEGINNING = {kind: re.compile(b"|".join(forms), re.DOTALL) for kind, forms in _BEGINNINGS.items()}

#: Settings on a line of their own. Their values have no quotes, which sets them apart from source code.
_SETTINGS = {
    "a file of passwords or tokens": [
        rb"(?:export )?(?:[-\w.]+ ?[=:] ?)?(" + _TOKEN + rb")",
        rb"//\S+:_(?:authToken|auth|password) ?= ?(\S+)",
    ],
    "a cloud credential": [
        rb"(?:export )?(?i:aws_secret_access_key) ?[=:] ?([A-Za-z0-9+/]{40})",
        rb"export AWS_SECRET_ACCESS_KEY=[\"']([A-Za-z0-9+/]{40})[\"']",
    ],
}
_BY_SETTING = {
    kind: re.compile(rb"\n[ \t]*(?:%b)[ \t\r]*(?=\n)" % b"|".join(forms)) for kind, forms in _SETTINGS.items()
}
_SECTION = re.compile(rb"\[[^\]\n]+\][ \t\r]*\n")
_SECRET_IN_SECTION = re.compile(rb"\n[ \t]*(?:aws_|gs_)?secret_access_key[ \t]*=[ \t]*(\S+)", re.IGNORECASE)
_STAND_IN = re.compile(r"^[\"']*$|^\W?[$<]|\{\{|\.\.\.|(?i:x{8}|your[-_ ]|change.?me)")

#: Keys that make a JSON or YAML object a credential when they stand together. The last has the secret.
_SECRET_KEYS = (
    ("client_email", "private_key"),
    ("type", "private_key"),
    ("type", "refresh_token"),
    ("client_id", "refresh_token"),
    ("token_uri", "client_secret"),
    ("clientId", "tenantId", "clientSecret"),
    ("appId", "tenant", "password"),
    ("AccessKeyId", "SecretAccessKey"),
    ("startUrl", "accessToken"),
)
_SECRET_HOLDERS = ("installed", "web", "source_credentials", "Credentials", "AccessKey")
_MAPPING = re.compile(rb"""\{|---|["']?[-\w.]+["']?\s*:""")
_TELLING_KEY = re.compile(
    rb"""(?:private_key|refresh_token|client_?[sS]ecret|appId|AccessKeyId|startUrl|kty|auths|users)"?\s*:"""
    rb"""|kind"?\s*:\s*"?Secret"""
)
#: Files of settings are small, and searching or parsing large data would slow every preview.
_LARGEST_SETTINGS = 2**18


def has_credential_name(path: str) -> bool:
    return _by_name(path) is not None


def credential_in(path: str, content: bytes) -> str | None:
    """What kind of credential the file seems to be, if any."""
    if (kind := _by_name(path)) and not (kind == "a private key" and _PUBLIC.match(content)):
        return kind
    if _holds_private_key(content):
        return "a private key"
    comments = _COMMENTS.match(content[:_LARGEST_SETTINGS])
    start = comments.end() if comments else 0
    for kind, beginning in _BY_BEGINNING.items():
        if beginning.match(content, start):
            return kind
    if len(content) > _LARGEST_SETTINGS or b"\0" in content:
        return None
    return _by_setting(content, start) or (_by_structure(content) if _MAPPING.match(content, start) else None)


def _by_name(path: str) -> str | None:
    folder, _, name = path.lower().rpartition("/")
    with_folder = f"{folder.rpartition('/')[2]}/{name}"
    for kind, (alone, in_folder) in _BY_NAME.items():
        if alone.match(name) or in_folder.match(with_folder):
            return None if _SAMPLE.search(name) else kind
    return None


def _holds_private_key(content: bytes) -> bool:
    """Anywhere in it, as in JSON, in a bundle of certificates or in source code."""
    for armour in _ARMOUR.finditer(content):
        end = content.find(b"----", armour.end(), armour.end() + _LONGEST_KEY)
        body = b"".join(content[armour.end() : end].split(b" ")) if end > 0 else b""
        key_text = b"".join(_KEY_TEXT.findall(body))
        if len(key_text) >= max(_SHORTEST_KEY, len(body) / 2) and b"..." not in body and key_text.strip(b"nxX"):
            return True
    encoded = (text[:_LONGEST_KEY] for text in _ENCODED_ARMOUR.findall(content))
    return any(_ARMOUR.search(base64.b64decode(text[: len(text) // 4 * 4])) for text in encoded)


def _by_setting(content: bytes, start: int) -> str | None:
    lines = b"\n%b\n" % content
    for kind, setting in _BY_SETTING.items():
        values = (found[found.lastindex or 0] for found in setting.finditer(lines))
        # AWS's own manuals end their keys so.
        if any(_is_real(value.decode("latin-1")) and not value.endswith(b"EXAMPLEKEY") for value in values):
            return kind
    in_sections = _SECRET_IN_SECTION.findall(lines) if _SECTION.match(content, start) else []
    return "a cloud credential" if any(_is_real(value.decode("latin-1")) for value in in_sections) else None


def _by_structure(content: bytes) -> str | None:
    if not _TELLING_KEY.search(content):
        return None
    try:
        documents = [document.data for document in load_documents(content.decode("utf-8-sig"), allow_repeats=True)]
    except ValueError:
        return None
    found = (pair for document in documents if isinstance(document, dict) for pair in _secrets_of(document))
    return next((kind for kind, value in found if _is_real(value)), None)


def _secrets_of(document: Json) -> Iterator[tuple[str, Any]]:
    """Each value that is a secret if it is filled in, with the kind of file that has it."""
    for holder in (document, *(document.get(key) for key in _SECRET_HOLDERS)):
        for keys in _SECRET_KEYS:
            if all(dig(holder, key) for key in keys):
                yield "a cloud credential", dig(holder, keys[-1])
    for key in (document, *_entries(document.get("keys"))):
        if dig(key, "kty"):
            yield "a private key", key.get("d") or key.get("k")
    for user in _entries(document.get("users")):
        yield from (("a kubeconfig", dig(user, "user", key)) for key in ("token", "client-key-data"))
        if "clusters" in document or document.get("kind") == "Config":
            yield "a kubeconfig", dig(user, "user", "password")
        for key in ("access-token", "id-token", "refresh-token", "client-secret"):
            yield "a kubeconfig", dig(user, "user", "auth-provider", "config", key)
    for login in _entries(document.get("auths")):
        yield from (("a registry's login", dig(login, key)) for key in ("auth", "password", "identitytoken"))
    if document.get("kind") == "Secret" and "apiVersion" in document:
        values = (*_entries(document.get("data")), *_entries(document.get("stringData")))
        yield from (("a Kubernetes Secret", value) for value in values)


def _entries(value: Any) -> list[Any]:
    return list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else []


def _is_real(value: Any) -> bool:
    """As against empty, a variable, or a sample that is still to be filled in."""
    return isinstance(value, str) and not _STAND_IN.search(value)

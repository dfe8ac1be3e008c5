"""Certificate authorities for tests, made with the openssl command."""

import subprocess

RSA, ECDSA = ["rsa:2048"], ["ec", "-pkeyopt", "ec_paramgen_curve:P-384"]


def make_authority(folder, key=RSA, *options):
    folder.mkdir(exist_ok=True)
    files = ["-keyout", folder / "tls.key", "-out", folder / "tls.crt"]
    command = ["openssl", "req", "-x509", "-nodes", "-subj", "/CN=test", "-newkey", *key, *files, *options]
    subprocess.run(command, check=True, capture_output=True)
    return folder

"""Text with the shape of a secret. It is made at run time, so that no scanner finds one in the repository."""

import base64
import random
import string


def letters(count):
    return "".join(random.Random(count).choices(string.ascii_letters + string.digits, k=count))


def armoured(label="PRIVATE KEY", headers=""):
    body = base64.encodebytes(random.Random(1).randbytes(300)).decode()
    return f"-----BEGIN {label}-----\n{headers}{body}-----END {label}-----\n"

"""The content of a component's packed files. The spec holds only their digests, and the state never sees more."""

import hashlib
import io
import json
import zipfile

from ..agent.unpack.unpack import INDEX
from ..spec.files import MOST_PACKED_BYTES, PackedCode, packed_digest, packed_placeholder
from ..spec.limits import MOST_FILES
from .sizes import TooLarge, refuse_too_many_bytes, shown_size

#: What a zip file and its index spend on a file beside its name and content, at the most.
_BYTES_PER_ENTRY = 300


class Contents:
    def __init__(self) -> None:
        self._by_digest: dict[str, bytes] = {}
        self._archives: dict[str, bytes] = {}

    def add(self, content: bytes) -> str:
        """Returns the text that stands for it in a spec."""
        digest = hashlib.sha256(content).hexdigest()[:20]
        self._by_digest[digest] = content
        return packed_placeholder(digest)

    def get(self, digest: str) -> bytes:
        return self._by_digest[digest]

    def refuse_if_too_large(self, code: PackedCode) -> None:
        """It compresses only if the sizes leave a doubt."""
        if sum(map(len, code.trees)) > MOST_FILES:
            raise TooLarge.of_count((name for tree in code.trees for name in tree), MOST_FILES)
        sizes = self._sizes(code)
        refuse_too_many_bytes(sizes)
        entries = sum(_BYTES_PER_ENTRY + len(json.dumps(name)) for tree in code.trees for name in tree)
        if sum(sizes.values()) * 1.001 + entries > MOST_PACKED_BYTES:
            self.archive(code)

    def archive(self, code: PackedCode) -> bytes:
        """Each content once, under its digest, and an index that says where it belongs."""
        if code.digest not in self._archives:
            packed = io.BytesIO()
            with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
                archive.writestr(INDEX, json.dumps(code.index))
                for digest in sorted(self._names(code)):
                    archive.writestr(digest, self._by_digest[digest])
                    if packed.tell() > MOST_PACKED_BYTES:
                        break
            if packed.tell() > MOST_PACKED_BYTES:
                raise TooLarge.of_bytes(
                    self._sizes(code), f"over the limit of {shown_size(MOST_PACKED_BYTES)} compressed"
                )
            self._archives[code.digest] = packed.getvalue()
        return self._archives[code.digest]

    def _names(self, code: PackedCode) -> dict[str, str]:
        """One name for each content, by its digest."""
        return {str(packed_digest(text)): name for tree in code.trees for name, text in tree.items()}

    def _sizes(self, code: PackedCode) -> dict[str, int]:
        return {name: len(self._by_digest[digest]) for digest, name in self._names(code).items()}

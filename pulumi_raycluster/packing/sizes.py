"""The errors for files that are over a limit."""

from collections import Counter
from collections.abc import Iterable, Mapping

from ..spec.limits import MOST_BYTES

_MOST_NAMED = 5


class TooLarge(ValueError):
    """Its message is a whole sentence, without the way out, which depends on how the files were given."""

    @classmethod
    def of_bytes(cls, sizes: Mapping[str, int], amount: str) -> "TooLarge":
        largest = [f"{name}: {shown_size(size)}" for name, size in Counter(sizes).most_common(_MOST_NAMED)]
        return cls(f"the files hold {amount}. The largest are {'; '.join(largest)}")

    @classmethod
    def of_count(cls, names: Iterable[str], limit: int, what: str = "files") -> "TooLarge":
        """`names` are those that were seen before the count was given up."""
        tops = Counter(name.partition("/")[0] + "/" if "/" in name else "./" for name in names)
        fullest = [f"{top}: {count:,}" for top, count in tops.most_common(_MOST_NAMED)]
        return cls(f"there are more than {limit:,} {what}, which is the limit. Most are in {'; '.join(fullest)}")


def refuse_too_many_bytes(sizes: Mapping[str, int]) -> None:
    if (total := sum(sizes.values())) > MOST_BYTES:
        raise TooLarge.of_bytes(sizes, f"{shown_size(total)}, and the limit is {shown_size(MOST_BYTES)} unpacked")


def shown_size(size: int) -> str:
    return f"{size / 2**20:.1f} MiB" if size >= 2**20 else f"{size:,} bytes"

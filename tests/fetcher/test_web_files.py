"""One file over HTTP, from servers of every quality."""

import pytest

from tests.fetcher.orders import noise, wanted
from tests.fetcher.servers import serving

CONTENT = noise(3000)


def test_it_keeps_its_name_and_a_changed_file_is_refused(hub, volume):
    hub.add_file("my model.gguf", CONTENT)
    source = f"{hub.url}/files/my%20model.gguf?download=true"
    pin = volume.fill(wanted(source))
    assert volume.files() == {"my model.gguf": CONTENT}
    volume.fill()
    hub.add_file("my model.gguf", noise(3000, seed=1))
    assert "has changed since it was pinned" in volume.refusal(wanted(source, pin=pin))


def test_a_missing_file_is_refused(hub, volume):
    assert "127.0.0.1 answers 404 Not Found." in volume.refusal(wanted(f"{hub.url}/files/none.bin"))


def test_a_server_need_not_answer_head(volume):
    with serving(lambda request: (405, {}, b"") if request.command == "HEAD" else (200, {}, CONTENT)) as url:
        volume.fill(wanted(f"{url}/a.bin"))
    assert volume.files() == {"a.bin": CONTENT}


@pytest.mark.parametrize("knows_ranges", [True, False])
def test_connections_may_be_cut_for_as_long_as_each_gains_something(volume, knows_ranges):
    starts = []

    def answer(request):
        start = int(request.headers.get("Range", "bytes=0-")[6:-1])
        starts.extend([start] * (request.command == "GET"))
        first = start if knows_ranges else 0
        return 206 if first else 200, {"Content-Length": len(CONTENT) - first}, CONTENT[first : start + 500]

    with serving(answer) as url:
        volume.fill(wanted(f"{url}/a.bin"))
    assert (volume.files(), starts) == ({"a.bin": CONTENT}, [0, 500, 1000, 1500, 2000, 2500])


@pytest.mark.parametrize(
    ("head", "get", "told"),
    [
        ({"Content-Length": None}, {"Content-Length": None}, "its server does not tell its size"),
        ({"ETag": "a"}, {"ETag": "b"}, "it has changed during the download."),
        ({"Content-Length": 4000}, {}, "a.bin ends after 3,000 of its 4,000 bytes"),
        ({"Content-Length": 2000}, {}, "a.bin arrives with the wrong content."),
    ],
)
def test_a_file_that_cannot_be_trusted_is_never_kept(volume, head, get, told):
    with serving(lambda request: (200, head if request.command == "HEAD" else get, CONTENT)) as url:
        assert told in volume.refusal(wanted(f"{url}/a.bin"))
    assert not list(volume.root.rglob("a.bin"))

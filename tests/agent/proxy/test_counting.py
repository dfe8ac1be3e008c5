import asyncio
from types import SimpleNamespace

import pytest

from pulumi_raycluster.agent.proxy import counting
from pulumi_raycluster.agent.proxy.counting import CountedRequest
from pulumi_raycluster.agent.tally import seconds_in, total

EVENTS = [(b"Content-Type", b"text/event-stream; charset=utf-8")]
TOKEN, DONE = b'data: {"choices": []}\n\n', b"data: [DONE]\n\n"
GONE = object()


def count(chunks, headers=EVENTS, *, timed=True, status=200):
    """Each chunk comes with the second at which it is sent."""
    counts, clock = total([]), SimpleNamespace(seconds=0)

    async def answer(receive, send):
        await send({"type": "http.response.start", "status": status, "headers": headers})
        for clock.seconds, chunk in chunks:
            await receive() if chunk is GONE else await send(
                {"type": "http.response.body", "body": chunk, "more_body": 1}
            )
        await send({"type": "http.response.body"})

    async def client(*_):
        return {"type": "http.disconnect"}

    asyncio.run(CountedRequest(counts, "/", timed=timed, now=lambda: clock.seconds).run(answer, client, client))
    times = {measure: seconds_in(*buckets) for measure, buckets in counts["timings"].items()}
    return counts["errors"], counts["stream_error"], times


def about(**times):
    return pytest.approx({name.replace("_", "-"): seconds for name, seconds in times.items()}, rel=0.05)


def test_a_stream_is_timed_to_its_first_byte_and_by_its_events_however_they_are_batched():
    assert count([(2, TOKEN * 3), (3, TOKEN * 3 + DONE)]) == (0, None, about(first_byte=2, event_pace=0.25, silence=1))


def test_a_long_stream_gives_its_pace_once_and_before_its_end():
    chunks = [(second, TOKEN) for second in range(1, 8)] + [(100, DONE)]
    assert count(chunks)[2] == about(first_byte=1, event_pace=1, silence=93)


def test_another_stream_is_timed_by_its_bytes_and_a_whole_reply_has_no_pace():
    chunks = [(1, b"a"), (3, b"bcde")]
    assert count(chunks, [])[2] == about(first_byte=1, byte_pace=0.5, silence=2)
    assert count(chunks, [(b"content-length", b"5")])[2] == about(first_byte=1)


@pytest.mark.parametrize(
    ("rest", "error"),
    [(b'data: {"error": {"message": "died"}}\n\n' + DONE, "died"), (TOKEN, "the stream ended with no end mark")],
)
def test_a_stream_that_fails_under_200_is_one_error(rest, error):
    assert count([(1, TOKEN), (2, rest)])[:2] == (1, error)


def test_a_client_that_leaves_in_mid_stream_is_no_error():
    assert count([(1, TOKEN), (2, GONE)])[:2] == (0, None)


def test_a_cold_request_and_a_refusal_are_not_timed():
    assert [count([(1, DONE)], **options)[2] for options in ({"timed": False}, {"status": 404})] == [{}, {}]


def test_a_stream_that_stalls_is_timed_while_it_is_still_open(monkeypatch):
    monkeypatch.setattr(counting, "_STALL_SECONDS", 0.01)
    counts, seen = total([]), []

    async def answer(receive, send):
        await send({"type": "http.response.start", "status": 200, "headers": EVENTS})
        await send({"type": "http.response.body", "body": TOKEN, "more_body": True})
        await asyncio.sleep(0.1)
        seen.append(sum(counts["timings"]["silence"].values()))

    asyncio.run(CountedRequest(counts, "/", timed=True).run(answer, None, lambda _: asyncio.sleep(0)))
    assert (seen, sum(counts["timings"]["silence"].values())) == ([1], 1)

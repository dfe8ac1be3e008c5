import pytest

from pulumi_raycluster.agent.event_stream import NO_END_MARK, EventStream

TOKEN = 'data: {"choices": [{"delta": {"content": "an \\"error\\" é"}}], "error": null}\n\n'
DONE = "data: [DONE]\n\n"


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("size", [1, 7, 10**6])
@pytest.mark.parametrize(
    ("text", "fault"),
    [
        (TOKEN + DONE, None),
        (TOKEN + ": a comment\n\ndata:[DONE]", None),
        (TOKEN + TOKEN, NO_END_MARK),
        (TOKEN + 'data: {"error": {"message": "EngineCore died"}}\n\n' + DONE, "EngineCore died"),
        (TOKEN + 'data: {"error": "no memory"}\n\n' + DONE, "no memory"),
        ('data: {"object": "error", "message": "too long"}\n\n', "too long"),
        ("data: 1\n\nevent: error\ndata: it broke\n\n", "it broke"),
        ('data: {"type": "response.failed", "response": {"error": {"message": "lost"}}}\n\n', "lost"),
        ('data: {"type":"response.created","response":{"error":null}}\n\n', NO_END_MARK),
        ('data: {"type":"response.created"}\n\ndata: {"type":"response.completed"}\n\n', None),
        ('data: {"type": "message_start"}\n\n', NO_END_MARK),
        ('data: {"type": "message_start"}\n\ndata: {"type": "message_stop"}\n\n', None),
        ('data: tick\n\ndata: ["error"]\n\ndata: {"state": "error"}\n\n', None),
    ],
)
def test_a_stream_is_judged_however_it_is_cut(text, fault, size, line_end):
    events, data = EventStream("/ask"), text.replace("\n", line_end).encode()
    for start in range(0, len(data), size):
        events.feed(data[start : start + size])
    assert events.close() == fault


def test_events_of_another_shape_need_no_end_mark_on_any_path():
    (events := EventStream("/completions")).feed(b"data: a word\n\n")
    assert events.close() is None


def test_a_completion_with_no_event_at_all_has_failed():
    assert [EventStream(path).close() for path in ("/v1/chat/completions?a=1", "/ticks")] == [NO_END_MARK, None]

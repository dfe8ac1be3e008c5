import json

import pytest

from pulumi_raycluster.spec.documents import MAX_CHARACTERS, load_document


@pytest.mark.parametrize(
    "text",
    [
        "a: 1\nb: [x]\n",
        "\ufeffa: 1\nb: [x]\n",
        "a: 1\r\nb:\r\n  - x\r\n",
        "---\n# why\na: 1\nb: [x]\n---\n",
        json.dumps({"a": 1, "b": ["x"]}, indent="\t"),
    ],
    ids=["plain", "byte order mark", "CRLF", "separators", "JSON with tabs"],
)
def test_a_document_reads_the_same_from_any_editor(text):
    assert load_document(text) == {"a": 1, "b": ["x"]}


def test_dates_and_keys_stay_text_and_exponents_are_numbers():
    assert load_document("day: 2024-01-01\n1: 1e-5\non: x") == {"day": "2024-01-01", "1": 0.00001, "on": "x"}


def test_a_merged_key_may_be_overridden():
    assert load_document("a: &a {x: 1, y: 2}\nb: {<<: *a, y: 3}")["b"] == {"x": 1, "y": 3}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: 1\nb: 2\na: 3", "line 3: the key 'a' is repeated"),
        ("a: 1\nb: c: d", "line 2: mapping values are not allowed"),
        ("a: &a [*a]", "an alias refers to itself"),
        ("a: *b", "undefined alias"),
        ("a: .inf", r"'\.inf' cannot be sent as JSON"),
        ("a: !!binary aGk=", "a value tagged binary cannot be sent as JSON"),
        ("a: !!python/name:math.pi ''", "cannot be sent as JSON"),
        ("a: !!int x", "is not valid YAML"),
        ("a: \0", "is not valid YAML"),
        ("a: 1\n---\nb: 2", "holds 2 YAML documents"),
        ("# nothing", "holds 0 YAML documents"),
    ],
)
def test_a_bad_document_is_refused_with_the_reason(text, message):
    with pytest.raises(ValueError, match=message):
        load_document(text)


def nested_aliases(first, levels, width):
    lines = [f"a{level + 1}: &a{level + 1} [{', '.join([f'*a{level}'] * width)}]" for level in range(levels)]
    return "\n".join([f"a0: &a0 {first}", *lines])


@pytest.mark.parametrize(
    "text",
    [nested_aliases("x", 9, 9), nested_aliases("x" * 5000, 4, 9), nested_aliases("x", 150, 1), "[" * 5000],
    ids=["many values", "long text", "deep aliases", "deep brackets"],
)
def test_a_small_document_that_would_grow_huge_is_refused(text):
    with pytest.raises(ValueError, match="over the limit of 100 levels or 1,000,000 values"):
        load_document(text)


def test_a_huge_document_is_refused_unread():
    with pytest.raises(ValueError, match="longer than the limit"):
        load_document("a" * (MAX_CHARACTERS + 1))

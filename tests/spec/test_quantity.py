import math
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pulumi_raycluster.spec.quantity import canonical_quantity, parse_quantity

quantities = st.builds(
    "{}{}".format,
    st.integers(0, 10**6) | st.decimals(0, 5000, places=4),
    st.sampled_from(["", "n", "u", "m", "k", "M", "G", "Ki", "Mi", "Gi", "e3", "E-2"]),
)


@pytest.mark.parametrize(
    ("text", "amount"),
    [("24G", 24 * 10**9), ("24Gi", 25769803776), ("500m", Fraction(1, 2)), ("1E3", 1000), ("1E", 10**18), (".5", 0.5)],
)
def test_a_quantity_is_read_exactly(text, amount):
    assert parse_quantity(text) == amount


@pytest.mark.parametrize("value", ["", "1K", "8GB", "8 Gi", "1Zi", "NaN", "1_000", "-1", "1\n", "8Ei", True, None, []])
def test_what_kubernetes_would_not_take_is_refused(value):
    with pytest.raises(ValueError, match="Kubernetes"):
        parse_quantity(value)


@pytest.mark.parametrize(
    ("value", "stored"),
    [
        (2.0, "2"),
        (0.5, "500m"),
        ("1000m", "1"),
        ("1.5", "1500m"),
        ("100u", "1m"),
        ("0.9999", "1"),
        ("1000", "1k"),
        ("1024", "1024"),
        ("1.5G", "1500M"),
        ("1024Mi", "1Gi"),
        ("1.5Gi", "1536Mi"),
        ("1000Mi", "1000Mi"),
        ("0.5Ki", "512"),
        ("1.953125Ki", "2k"),
        ("1.1Gi", "1181116006400m"),
        ("0Gi", "0"),
    ],
)
def test_the_canonical_form_is_what_the_api_server_stores(value, stored):
    assert canonical_quantity(value) == stored


@given(quantities)
def test_the_canonical_form_keeps_the_amount_rounded_up_to_thousandths(text):
    assert parse_quantity(canonical_quantity(text)) * 1000 == math.ceil(parse_quantity(text) * 1000)


@given(quantities)
def test_the_canonical_form_is_its_own_canonical_form(text):
    assert canonical_quantity(canonical_quantity(text)) == canonical_quantity(text)

"""Filters, against a plain reading of what they should mean."""

import operator
from datetime import UTC, date, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mappings.errors import InputError, LimitError
from mappings.filters import AnyOf, clauses_of, facets_of

BOUNDS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=100)
numbers = st.floats(allow_nan=False, allow_infinity=False) | st.integers(-3, 3)
moments = st.datetimes(datetime(1900, 1, 1), datetime(2100, 1, 1), timezones=st.just(UTC))
awkward_texts = st.text("a=:#@1\n", min_size=1, max_size=3)


def matches(metadata, filter):
    facets = facets_of(metadata)
    return all(
        any(it in clause.facets for it in facets)
        if isinstance(clause, AnyOf)
        else any(clause.low.encode() <= it.encode() <= clause.high.encode() for it in facets)
        for clause in clauses_of(filter)
    )


def ranges_of(values):
    return st.dictionaries(st.sampled_from(list(BOUNDS)), values, min_size=1)


def is_within(value, bounds):
    return all(BOUNDS[name](value, bound) for name, bound in bounds.items())


@seeded
@given(numbers, ranges_of(numbers))
def test_a_range_of_numbers_is_their_numeric_order(value, bounds):
    assert matches({"n": value}, {"n": bounds}) == is_within(value, bounds)
    assert matches({"n": str(value)}, {"n": bounds}) == is_within(value, bounds)


@seeded
@given(moments, ranges_of(st.integers(-1, 1)))
def test_a_date_as_a_bound_stands_for_its_whole_day(moment, offsets):
    days = {name: moment.date() + timedelta(offset) for name, offset in offsets.items()}
    assert matches({"at": moment.isoformat()}, {"at": days}) == is_within(moment.date(), days)


@seeded
@given(st.tuples(awkward_texts, awkward_texts), st.tuples(awkward_texts, awkward_texts))
def test_no_other_key_and_value_pass_for_those_asked(stored, asked):
    assert matches(dict([stored]), dict([asked])) == (stored == asked)


@pytest.mark.parametrize(
    ("stored", "asked"),
    [(3, "3"), ("3", 3.0), (True, "true"), ("2024-05-05", date(2024, 5, 5)), (["a", "b"], "b")],
)
def test_a_value_is_the_same_from_json_a_cell_or_a_command_line(stored, asked):
    assert matches({"key": stored}, {"key": asked})


def test_keys_must_all_hold_and_any_of_their_values_will_do():
    metadata = {"plan": "pro", "region": {"country": "fr"}}
    assert matches(metadata, {"plan": ["free", "pro"], "region.country": "fr"})
    assert not matches(metadata, {"plan": "pro", "region.country": "de"})
    assert not matches(metadata, {"plan": []})


def test_a_range_ignores_other_keys_and_kinds():
    assert not matches({"n": "many", "m": 5, "nn": 5}, {"n": {"gte": 0}})
    assert not matches({"n": "2024-05-05"}, {"n": {"gte": 0}})


def test_long_values_make_short_facets_and_stay_distinct():
    value = "9" * 90_000
    assert max(map(len, facets_of({"k" * 5_000: value + "x"}))) < 500
    assert matches({"key": value + "x"}, {"key": value + "x"})
    assert not matches({"key": value + "x"}, {"key": value + "y"})


@pytest.mark.parametrize(
    ("filter", "cause"),
    [
        ("plan=pro", "maps metadata keys to values"),
        ({"plan": None}, "takes text, numbers or dates"),
        ({"n": {}}, "takes gt, gte, lt, lte"),
        ({"n": {"above": 1}}, "takes gt, gte, lt, lte"),
        ({"n": {"gt": "soon"}}, "needs a number or an ISO date"),
        ({"n": {"gt": "2024-13-45"}}, "needs a number or an ISO date"),
        ({"n": {"gt": 1, "lt": "2024-05-05"}}, "mixes a number and a date"),
    ],
)
def test_a_malformed_filter_is_refused_with_its_cause(filter, cause):
    with pytest.raises(InputError, match=cause):
        clauses_of(filter)


def test_too_many_values_are_refused():
    with pytest.raises(LimitError, match="1,001 values"):
        clauses_of({"n": list(range(1_001))})

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from simjury.engine.errors import SimjuryError, SolverFailure
from simjury.problems.command.template import Template


def render(source, **values):
    return Template("deck.inp", source, values).render(values)


DECK_TEXT = st.lists(
    st.binary(max_size=4).filter(lambda part: b"{" not in part)
    | st.sampled_from([b"\r\n", b"\r", b"\n", b"{# ", b"#}", b"${a}", b"\xb5m", "\u2028°".encode(), b"\xef\xbb\xbf"])
).map(b"".join)


@settings(max_examples=200)
@given(DECK_TEXT, DECK_TEXT)
def test_bytes_around_a_placeholder_pass_through(before, after):
    assert render(before + b"{{ x }}" + after, x=1.5) == before + b"1.5" + after


@pytest.mark.parametrize("end", [b"\n", b"\r\n"])
def test_a_line_with_only_a_tag_leaves_no_blank_card(end):
    lines = [b"  {% for i in range(x | whole) %}", b"{{ i }}{% if i %},{% endif %}", b"{% endfor %}", b"END", b""]
    assert render(end.join(lines), x=2.0) == end.join([b"0", b"1,", b"END", b""])


def test_expressions_and_awkward_names_work():
    source = "{{ wall_t_1 / 2 }} {{ sqrt(log) }} {{ θ | field(8) }}".encode()
    assert render(source, **{"wall-t.1": 3.0, "log": 4.0, "θ": 0.5}) == b"1.5 2.0       .5"


@pytest.mark.parametrize("source", [b"{{ x }}", b"{{ '' ~ x }}", b"{{ [x] | join(',') }}", b"{{ x | string }}"])
def test_a_long_float_is_shortened_however_it_reaches_the_deck(source):
    assert render(source, x=-1.2345678901234567e-05) == b"-1.23456789012346e-5"


def test_a_variable_may_be_set_in_branches():
    assert render(b"{% if x > 1 %}{% set n = 2 %}{% else %}{% set n = 3 %}{% endif %}{{ n }}", x=0.0) == b"3"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (b"\r\n{% if false %}\r\n{{ lenght }}{% endif %}", "deck.inp, line 3: .*'lenght'.*did you mean 'length'"),
        (b"{{ lenght | default(1) }}", "'lenght' is undefined"),
        (b"{{ wall-t }}", "write 'wall-t' as wall_t"),
        (b"{% if length > 9 %}{{ length | feild(8) }}{% endif %}", "did you mean 'field'"),
        (b"\n{{ length", "line 2"),
        (b"{% include 'other.inp' %}", "cannot load another"),
        (b"{{ length.mm }}", "no attribute 'mm'"),
        (b"{{ sqrt }}", "must give a number"),
        (b"{{ length.__class__ }}", "unsafe"),
        (b"{{ length | field(0) }}", "1 to 20 columns"),
    ],
)
def test_a_mistake_in_a_template_is_named(source, message):
    with pytest.raises(SimjuryError, match=message):
        render(source, **{"length": 1.0, "wall-t": 1.0})


@pytest.mark.parametrize("expression", [b"1 / (x + 1)", b"sqrt(x)", b"x ** 0.5", b"(x / 3e20) | field(8)"])
def test_an_expression_that_fails_at_one_point_fails_only_that_run(expression):
    with pytest.raises(SolverFailure, match=r"deck\.inp, line 2"):
        render(b"*CARD\n{{ " + expression + b" }}\n", x=-1.0)

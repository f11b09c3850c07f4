"""Messages name Python's keyword arguments, and the command line shows its own options in their place."""

import ast
import inspect
import re
from pathlib import Path

import pytest
import typer
from commands import simjury as command

import simjury
from simjury.api.analyse.simulations import Running
from simjury.cli import app
from simjury.cli.messages import with_options

ROOT = Path(__file__).parents[2]
FLAG = re.compile(r"(?<![\w-])--(?:[a-z]|\{\})|(?<=give )-[a-z]\b")
OTHER_PROGRAMS = re.compile(r"--xla_\w+|ray start --head")
KEYWORD = re.compile(r"`([a-z_]+)=[^`]*`")


def strings_in(node):
    """The string literals under a node, without docstrings. An f-string has `{}` for each of its fields."""
    if isinstance(node, ast.JoinedStr):
        yield "".join(part.value if isinstance(part, ast.Constant) else "{}" for part in node.values)
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
        return
    for child in ast.iter_child_nodes(node):
        is_text_of_f_string = isinstance(node, ast.JoinedStr) and isinstance(child, ast.Constant)
        if not is_text_of_f_string:
            yield from strings_in(child)


@pytest.fixture(scope="module")
def strings():
    """Each string in the source below the command line, with its file."""
    found = []
    for folder in ("actors", "engine", "problems", "scripts/app"):
        for path in (ROOT / folder).rglob("*.py"):
            if not path.is_relative_to(ROOT / "scripts/app/cli"):
                tree = ast.parse(path.read_text(encoding="utf-8"))
                found += [(str(path.relative_to(ROOT)), text) for text in strings_in(tree)]
    return found


@pytest.fixture(scope="module")
def keywords(strings):
    found = {name for _, text in strings for name in KEYWORD.findall(text)}
    assert {"store", "max_solves", "tolerances"} <= found
    return found


def options_of(command):
    options = {name for parameter in command.params for name in parameter.opts}
    for subcommand in getattr(command, "commands", {}).values():
        options |= options_of(subcommand)
    return options


@pytest.mark.slow
def test_no_source_below_the_command_line_names_a_flag(strings):
    assert [(path, text) for path, text in strings if FLAG.search(OTHER_PROGRAMS.sub("", text))] == []


def test_every_keyword_in_a_message_is_an_argument_of_a_public_function(keywords):
    arguments = set(Running.__annotations__)
    for _, function in inspect.getmembers(simjury, inspect.isfunction):
        arguments |= inspect.signature(function).parameters.keys()
    assert keywords - arguments == set()


def test_every_keyword_in_a_message_becomes_an_option_that_exists(keywords):
    shown = {with_options(f"`{name}=`") for name in keywords}
    assert shown - options_of(typer.main.get_command(app)) == set()


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("give `store=` or `budget=30`", "give --store or --budget 30"),
        ("use `extrapolate=True`", "use --extrapolate"),
        ("`import_=`, `height_unit=nm`", "--import, --height-unit nm"),
        ("`set=campaign.lag=8`", "--set campaign.lag=8"),
        ("`toughness_template(DIR)`", "`simjury toughness --template DIR`"),
        ("the column `E (GPa)`, where a=1", "the column `E (GPa)`, where a=1"),
    ],
)
def test_a_keyword_is_shown_as_its_option_and_other_text_is_kept(message, shown):
    assert with_options(message) == shown


def test_an_error_names_the_keyword_in_python_and_the_option_on_the_command_line(tmp_path):
    model = simjury.export("pentagon", "npz", tmp_path)
    with pytest.raises(simjury.SimjuryError, match="give `output=` another name"):
        simjury.export(model, "npz", model)
    assert "give --output another name" in command("export", model, "--format", "npz", "-o", model).stderr


def test_a_summary_names_the_keyword_in_python_and_the_option_on_the_command_line(tmp_path):
    table = tmp_path / "beams.csv"
    table.write_text("a (nm),b (um),w (um),L0 (um),L1 (um),P (mN)\n900,2,4,0.5,7,1\n")
    assert "`yield_stress=`" in simjury.toughness(table, theta=45).attrs["summary"]
    summary = command("toughness", table, "--theta", 45).stderr
    assert "--yield-stress" in summary
    assert "--tolerance P=1%" in summary

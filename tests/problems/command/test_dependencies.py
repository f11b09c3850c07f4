import pytest

from simjury.engine.errors import SimjuryError
from simjury.problems.command.problem import CommandProblem


def needed(folder, files, command=("ccx", "main"), **settings):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
        (folder / name).chmod(0o755)  # as on a Windows drive
    found = CommandProblem.files({"command": list(command), **settings}, folder)
    return {str(path.relative_to(folder)) for path in found}


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "deck",
    [
        "*INCLUDE, INPUT=parts/mesh.txt",
        "*include,input = parts/mesh.txt \n*STEP",
        '*Include, Input="parts/mesh.txt"',
        "*NODE, NSET=ALL,\n INPUT=parts/mesh.txt, SYSTEM=R",
        "{% if x > 1 %}*INCLUDE, INPUT=parts/mesh.txt{% endif %}",
        "** *INCLUDE, INPUT=old.txt\n*NODE\n1, 0, 0,\n*INCLUDE, INPUT=./parts/mesh.txt",
        "$ INCLUDE 'old.txt'\nINCLUDE 'parts/mesh.txt'",
        "include 'parts/\n   mesh.txt'",
        "INCLUDE parts/mesh.txt",
        "*INCLUDE\n$ filename\nparts/mesh.txt\n*END",
        "*INCLUDE\nparts/ +\nmesh.txt",
        "*INCLUDE_TRANSFORM\nparts/mesh.txt\n         0         0\n*END",
        "*INCLUDE_PATH\nparts\n*INCLUDE\nmesh.txt",
        "*INCLUDE_PATH\n/opt/site\nparts\n*INCLUDE\nmesh.txt\ninstalled.k",
        "*INCLUDE_MULTISCALE_SPOTWELD\n         1\nparts/mesh.txt\n*END",
        "INCLUDE 'MESHDIR:wing.bdf'\nINCLUDE '$SITE/steel.bdf'\nINCLUDE 'parts/mesh.txt'",
        "* .include old.txt\n.include parts/mesh.txt",
        '.INC "parts/mesh.txt" ; the models',
        ".lib 'parts/mesh.txt' typical\n.lib standard.bjt\n.lib /opt/kit/models.lib fast",
    ],
)
def test_includes_are_followed_to_any_depth(tmp_path, deck, end):
    files = {
        "main.inp": f"*HEADING\ninclude the weight\n{deck}\n".replace("\n", end),
        "parts/mesh.txt": "*INCLUDE, INPUT=sets.txt\n*INCLUDE, INPUT=../steel.txt\n",
        "parts/sets.txt": "*INCLUDE, INPUT=parts/mesh.txt\n",
        "../steel.txt": "",
    }
    found = needed(tmp_path / "model", files | {"old.txt": ""}, template="main.inp")
    assert found == {"main.inp", "parts/mesh.txt", "parts/sets.txt", "../steel.txt"}


def test_programs_in_the_command_are_needed_but_old_results_are_not(tmp_path):
    programs = {"run": "", "bin/solver": "\x7fELF", "post.py": "", "pre": "#!/bin/sh"}
    old = {"out.txt": "y = 1", "mesh.inp": "*NODE", "result.m": "y = 1;", "deck.py": "x = 1"}
    command = ["./run", "bin/solver", "./pre mesh.inp && python3 post.py >out.txt", "result.m", "deck.py"]
    read = {"y": {"file": "result.m", "pattern": "(.*)"}}
    found = needed(tmp_path, programs | old | {"deck.py.j2": ""}, command, read=read, template="deck.py.j2")
    assert found == {*programs, "deck.py.j2"}


@pytest.mark.parametrize("argument", ["main", "job=main", "i=main.inp"])
def test_a_main_deck_that_includes_a_template_is_needed(tmp_path, argument):
    files = {"main.inp": "*INCLUDE, INPUT=mesh.inp\n*INCLUDE, INPUT=load.inp", "mesh.inp": "", "load.inp": "{{ x }}"}
    assert needed(tmp_path, files, ["solver", argument], template="load.inp") == set(files)


def test_an_include_that_the_command_makes_is_not_frozen(tmp_path):
    files = {"main.inp": "*INCLUDE, INPUT=old.msh\n*INCLUDE, INPUT=new.msh", "old.msh": ""}
    assert needed(tmp_path, files, template="main.inp", generated=["old.msh", "new.msh"]) == {"main.inp"}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "problem.template: there is no file"),
        ({"main.inp": "*INCLUDE, INPUT=mesh.inp"}, "main.inp includes mesh.inp, which does not exist"),
        ({"main.inp": "*INCLUDE, INPUT=/data/mesh.inp"}, "absolute path cannot be frozen; write it relative"),
        ({"main.inp": "*INCLUDE, INPUT=a.inp", "a.inp": "{{ x }}"}, "a.inp holds {{ x }}; add it to problem.template"),
    ],
)
def test_a_deck_that_could_not_run_elsewhere_is_refused(tmp_path, files, message):
    with pytest.raises(SimjuryError, match=message):
        needed(tmp_path, files, template="main.inp")

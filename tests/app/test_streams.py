import os
import subprocess
import sys

import pytest
from commands import COMMAND

# A command that reports progress as `run` does, prints results, and then has more work to do.
PROGRAM = """
import pathlib, sys, typer
from simjury import Status
from simjury.cli import app, main
from simjury.progress import show_progress

@app.command()
def work(results: int):
    with show_progress() as progress:
        for round in range(3):
            progress(Status(round=round))
    for _ in range(results):
        typer.echo("a row of results")
    pathlib.Path("finished").touch()
    raise typer.Exit(7)

main()
"""


def in_shell(redirections, *command, **options):
    return subprocess.run(["sh", "-c", f'"$@" {redirections}', "sh", *command], text=True, timeout=120, **options)


def test_a_pipe_with_no_reader_neither_ends_a_command_nor_changes_its_exit_code(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    finished = in_shell("2>&1", sys.executable, "-c", PROGRAM, "work", "10000", stdout=writer, cwd=tmp_path)
    os.close(writer)
    assert finished.returncode == 7
    assert (tmp_path / "finished").exists()


def test_a_command_that_prints_no_results_needs_no_stream_at_all(tmp_path):
    assert in_shell("<&- >&- 2>&-", sys.executable, "-c", PROGRAM, "work", "0", cwd=tmp_path).returncode == 7


@pytest.mark.parametrize(("redirection", "cause"), [(">&-", "it is closed"), (">/dev/full", "No space left on device")])
def test_results_that_cannot_be_written_are_one_error_line(redirection, cause):
    finished = in_shell(redirection, *COMMAND, "--help", stderr=subprocess.PIPE)
    assert finished.returncode == 2
    assert finished.stderr == f"error: cannot write the results to standard output: {cause}\n"


@pytest.mark.slow
def test_piped_rows_need_no_more_memory_than_a_file():
    command = ["sh", "-c", 'ulimit -v 1000000; exec "$@"', "sh", *COMMAND, "predict", "pentagon", "-"]
    rows = "a_b,w_b,L0_b,L1_b\n0.3,1,0.2,3\n0.3,1,0.3,3\n"
    finished = subprocess.run(command, input=rows, capture_output=True, text=True, timeout=120)
    assert (finished.returncode, len(finished.stdout.splitlines())) == (0, 3)

import re
import tracemalloc

import pytest

from simjury.problems.command.scanning import last_match, mapped


@pytest.mark.slow
@pytest.mark.parametrize("lines_after", [0, 2**20 // 100, 2**20 // 100 + 1, 50_000, 200_000])
def test_the_last_match_is_found_anywhere_in_a_file_that_is_never_loaded(tmp_path, lines_after):
    (tmp_path / "out").write_bytes(
        b"y\n1\n" * 300_000 + b"y\n" + b"0" * 90 + b"2\n" + (b"." * 99 + b"\n") * lines_after
    )
    tracemalloc.start()
    try:
        assert int(last_match(re.compile(rb"y\n(\d+)"), mapped(tmp_path / "out"))[1]) == 2
        assert tracemalloc.get_traced_memory()[1] < 100_000
    finally:
        tracemalloc.stop()

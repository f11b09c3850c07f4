"""Open a page in headless Chromium."""

import html
import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update", "--allow-file-access-from-files"),
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
]

needs_browser = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")

_FRAME = """<!doctype html><meta charset="utf-8"><pre id="answer"></pre>
<script>
function inspect(page) { %s }
function answer(frame) {
  let result;
  try { result = { value: inspect(frame.contentDocument) }; } catch (error) { result = { error: String(error) }; }
  document.getElementById("answer").textContent = JSON.stringify(result);
}
</script>
<iframe width="1100" src="%s" onload="answer(this)"></iframe>"""


def in_browser(path, script):
    """What `script` returns. It is a function's body, in which `page` is the document of the file, loaded as it is."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        frame = Path(folder) / "frame.html"
        frame.write_text(_FRAME % (script, path.absolute().as_uri()), "utf-8")
        command = [CHROMIUM, *FLAGS, f"--user-data-dir={folder}/profile", "--dump-dom", frame.as_uri()]
        dom = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=True).stdout
    result = json.loads(html.unescape(re.search(r'<pre id="answer">(.*?)</pre>', dom, re.S)[1]))
    assert "error" not in result, result["error"]
    return result["value"]

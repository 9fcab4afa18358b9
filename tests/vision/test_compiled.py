import subprocess
import sys

CALLER = """
from resight.example import called
from resight.vision.compiled import kernel

FACTOR = called.FACTOR

@kernel
def scaled(value):
    return FACTOR * value

print(scaled(10), len(scaled.stats.cache_hits))
"""


def test_cached_code_is_used_until_a_module_that_it_reaches_changes(tmp_path):
    package = tmp_path / "resight" / "example"
    package.mkdir(parents=True)
    (package / "caller.py").write_text(CALLER)
    (package / "called.py").write_text("from resight.example.constants import FACTOR")

    def run(factor):
        (package / "constants.py").write_text(f"FACTOR = {factor}")
        command = [sys.executable, "-B", "-m", "resight.example.caller"]
        return subprocess.check_output(command, cwd=tmp_path, text=True).split()

    assert [run(2), run(2), run(3)] == [["20", "0"], ["20", "1"], ["30", "0"]]

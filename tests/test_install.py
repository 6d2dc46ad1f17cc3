"""The wheel, in an environment that cannot see the checkout. It borrows the dependencies, to save the download."""

import os
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX paths")
def test_the_wheel_has_every_file_and_runs_the_demo(tmp_path):
    def run(*command):
        clean = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
        return subprocess.check_output(command, cwd=tmp_path, env=clean, text=True)

    run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--no-build-isolation", ROOT)
    (wheel,) = tmp_path.glob("*.whl")
    sources = [path for folder in ("semtorch", "conf") for path in (ROOT / folder).rglob("*.*") if path.is_file()]
    wanted = {"semtorch/" + path.relative_to(ROOT).as_posix().removeprefix("semtorch/") for path in sources}
    with zipfile.ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if ".dist-info" not in name}
    assert packed == {name for name in wanted if "__pycache__" not in name}

    venv.create(tmp_path / "env")
    programs = tmp_path / "env/bin"
    run(sys.executable, "-m", "pip", "--python", programs / "python", "install", "--quiet", "--no-deps", wheel)
    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))  # its own .pth files are not followed
    assert str(packages) in run(programs / "python", "-c", "import semtorch; print(semtorch.__file__)")
    assert "scored words" in run(programs / "semtorch-train", "experiment=demo", "out=demo")
    assert "nuclear" in run(programs / "semtorch-evaluate", "checkpoint=demo", "task=word", "task.word=nuclear")
    assert (tmp_path / "demo/report.html").exists() and (tmp_path / "runs/word/metrics.json").exists()

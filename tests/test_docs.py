import re
import shlex
import subprocess
import sys
from pathlib import Path

from semtorch.settings import TrainSettings, setting_types
from semtorch.task_settings import TASKS
from tests.corpora import topic_frame

ROOT = Path(__file__).parents[1]


def page(name):
    return (ROOT / name).read_text(encoding="utf-8")


def test_the_readmes_examples_run(tmp_path):
    topic_frame().to_csv(tmp_path / "speeches.csv", index=False)
    commands = re.findall(r"^python (\w+\.py) (.*speeches.*)$", page("README.md"), re.MULTILINE)
    assert len(commands) == 2
    for program, arguments in commands:
        subprocess.run([sys.executable, ROOT / program, *shlex.split(arguments)], cwd=tmp_path, check=True)
    (code,) = re.findall(r"```python\n(.*?)```", page("README.md"), re.DOTALL)
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    assert (tmp_path / "vectors/2000-2009.txt").exists()


def test_every_setting_and_task_is_documented():
    assert [
        key for key in setting_types(TrainSettings) if f"`{key.removesuffix('.name')}`" not in page("docs/settings.md")
    ] == []
    manual = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("docs/*.md"))
    assert [name for name in TASKS if f"| `{name}` |" not in manual] == []


def test_the_example_method_is_the_tested_one():
    assert re.findall(r"```python\n(.*?)```", page("docs/evaluation.md"), re.DOTALL)[0] in page("tests/my_method.py")

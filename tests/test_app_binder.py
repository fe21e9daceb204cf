import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_binder_installs_the_project_after_it_has_copied_it(tmp_path):
    shutil.copytree(ROOT / "binder", tmp_path / "binder")
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    command = [sys.executable, "-m", "repo2docker", "--no-build", str(tmp_path)]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    dockerfile = result.stdout + result.stderr
    assert "environment.py-2d3-2e11" in dockerfile.replace("-2epy", ".py")
    assert dockerfile.index("src/ ${REPO_DIR}/") < dockerfile.index("RUN ./binder/postBuild")
    assert "pip install --no-cache-dir .\n" in (ROOT / "binder/postBuild").read_text()

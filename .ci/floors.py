"""Print pip constraints that hold each dependency at its floor."""

import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
for requirement in project["dependencies"]:
    name, floor = requirement.split(">=")
    print(f"{name}=={floor}")

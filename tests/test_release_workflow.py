"""The workflow that publishes torchwick. scripts/wheels and scripts/test-install check the rest."""

import os
import subprocess
from pathlib import Path

import pytest
import yaml

import torchwick
from helpers import needs

ROOT = Path(__file__).parents[1]
WORKFLOW = ROOT / ".github/workflows/release.yml"


@needs("actionlint")
def test_it_passes_actionlint():
    subprocess.run(["actionlint", *WORKFLOW.parent.iterdir()], check=True)


@pytest.mark.parametrize("ending", ["", ".1", "rc1", '"; true; "'])
def test_only_the_versions_own_tag_is_published(ending):
    steps = yaml.safe_load(WORKFLOW.read_text())["jobs"]["build"]["steps"]
    (command,) = (step["run"] for step in steps if "ref_type" in step.get("if", ""))
    variables = os.environ | {"GITHUB_REF_NAME": f"v{torchwick.__version__}{ending}"}
    done = subprocess.run(["bash", "-c", command], cwd=ROOT, env=variables, capture_output=True)
    assert (done.returncode == 0) == (ending == "")

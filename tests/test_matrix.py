"""`torchwick matrix`."""

import itertools
import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import needs, needs_lean, script, write
from projects import C_MODULE, LEAN, project
from torchwick._cli import main
from torchwick._wheels.matrix import plan

AXES = ["--python", "3.10,3.12,3.14t", "--torch", "2.10,2.11", "--cuda", "12.8,13.0"]


def printed(capsys, *words):
    assert main(["matrix", *map(str, words)]) == 0
    return capsys.readouterr().out


def builds(capsys, *words):
    found = json.loads(printed(capsys, *words, "--json"))["builds"]
    return [(b["python"], b["torch"], b["cuda"], " ".join(b["architectures"])) for b in found]


@pytest.mark.parametrize(("kind", "count"), [("lean", 1), ("stable", 2), ("abi3", 8), ("full", 12)])
def test_each_tie_multiplies_the_builds(capsys, kind, count):
    found = builds(capsys, *AXES, "--kind", kind)
    assert len(found) == count
    assert {build[3] for build in found} == {"80 86 89 90 100 120"}
    assert len(builds(capsys, *AXES, "--kind", kind, "--each-arch")) == 6 * count


def test_impossible_mixes_are_left_out_with_their_reasons(capsys):
    words = [
        "--python",
        "3.10 3.14",
        "--torch",
        "2.8,2.10,2.15",
        "--cuda",
        "12.6",
        "--cuda",
        "13.0",
        "--arch",
        "sm_90,10.0",
    ]
    assert builds(capsys, *words) == [("3.10", None, "12.6", "90"), ("3.10", None, "13.0", "100")]
    assert printed(capsys, *words).splitlines()[-3:] == [
        "left out: the package needs torch 2.10 or newer, so not torch 2.8",
        "left out: CUDA 12.6 cannot build for sm_100",
        "left out: torch 2.15 has no build for Python 3.10",
    ]


@given(
    st.sampled_from(["lean", "stable", "abi3", "full"]),
    st.sets(st.sampled_from(["3.10", "3.13", "3.14", "3.14t"]), min_size=1),
    st.sets(st.sampled_from(["2.9", "2.10", "2.11"]), min_size=1),
    st.sets(st.sampled_from(["12.6", "12.8", "13.0"]), min_size=1),
    st.sets(st.sampled_from(["70", "80", "90", "100", "120"]), min_size=1),
)
def test_every_mix_is_served_and_no_build_is_spare(kind, pythons, torches, cudas, gpus):
    def compiles(cuda, gpu):
        return not (cuda == "12.6" and int(gpu) >= 100) and not (cuda == "13.0" and gpu == "70")

    def serves(build, python, torch, cuda, gpu):
        is_abi3 = (
            kind == "abi3"
            and "t" not in python + build["python"]
            and int(python[2:]) >= int(build["python"][2:])
        )
        return (
            gpu in build["architectures"]
            and compiles(build["cuda"], gpu)
            and (build["cuda"][:2] == cuda[:2] or (kind == "lean" and build["cuda"] < cuda))
            and (
                kind in ("lean", "stable")
                or (build["torch"] == torch and (is_abi3 or build["python"] == python))
            )
        )

    stated = dict(
        zip(
            ("python", "torch", "cuda", "architectures"),
            map(sorted, (pythons, torches, cudas, gpus)),
            strict=True,
        )
    )
    found = plan(Path("nowhere"), stated, kind, each_arch=False)["builds"]
    mixes = [
        m
        for m in itertools.product(*stated.values())
        if compiles(*m[2:]) and (kind, m[1]) != ("lean", "2.9")
    ]
    servers = [[i for i, build in enumerate(found) if serves(build, *mix)] for mix in mixes]
    assert all(servers)
    assert all([i] in servers for i in range(len(found)))


@needs_lean
def test_a_project_gives_its_ties_and_axes(capsys):
    tool = 'matrix = {python = ["3.11", "3.12"], torch = ["2.10", "2.11"], cuda = ["12.8", "13.0"], architectures = [90]}'
    assert builds(capsys, project({"a.cpp": LEAN}, tool=tool)) == [("3.11", None, None, "")]
    assert builds(capsys, project({"a.cpp": LEAN, "k.cu": ""}, tool=tool)) == [
        ("3.11", None, "12.8", "90")
    ]
    assert (
        len(builds(capsys, project({"a.cpp": LEAN, "k.cu": "auto f = cublasSgemm;"}, tool=tool)))
        == 2
    )
    assert (
        len(builds(capsys, project({"a.cpp": C_MODULE, "k.cu": ""}, tool=tool), "--python", "3.12"))
        == 4
    )


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--python", "312"], 'the Python "312"'),
        (["--torch", "2.10.1"], 'the torch "2.10.1"'),
        (["--cuda", "cu128"], 'the CUDA "cu128"'),
        (["--arch", "${{x}}"], "is not a compute capability"),
        (
            ["--cuda", "12.6", "--arch", "120"],
            "no build is possible: CUDA 12.6 cannot build for sm_120",
        ),
    ],
)
def test_bad_axes(capsys, words, message):
    assert main(["matrix", *words]) == 2
    assert message in capsys.readouterr().err


@needs("actionlint")
@pytest.mark.parametrize(
    "words", [[], ["--cuda", "none"], [*AXES, "--kind", "full", "--each-arch"]]
)
def test_the_workflow_passes_actionlint(capsys, words):
    subprocess.run(
        ["actionlint", write("wheels.yml", printed(capsys, *words, "--format", "github"))],
        check=True,
    )


@pytest.mark.parametrize(
    ("wanted", "last"),
    [
        ("", "--wheel --arch 80;90"),
        ("sm_90", "--wheel --arch 90"),
        ("8.9", "only for 80;90."),
        ("$(touch x)", "only for 80;90."),
    ],
)
def test_the_workflows_architecture_input(capsys, wanted, last):
    steps = re.search(r"(?s)run: \|\n(.*?)\n      - ", printed(capsys, "--format", "github"))[1]
    variables = {
        "PYTHON": str(script("python", 'echo "$@"')),
        "ARCHITECTURES": "80;90",
        "WANTED": wanted,
    }
    done = subprocess.run(
        ["bash", "-ec", steps],
        env=os.environ | variables,
        capture_output=True,
        text=True,
        check=True,
    )
    assert done.stdout.strip().endswith(last)
    assert not Path("x").exists()

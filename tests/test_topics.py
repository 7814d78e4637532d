"""Each topic of the lean headers compiles when a source names it and no other."""

import re
from pathlib import Path

import pytest

import torchwick
from helpers import needs_lean

pytestmark = [needs_lean, pytest.mark.slow]

LINES = (Path(torchwick.__file__).parent / "include/lean/topics.tsv").read_text().splitlines()
WORDS = {row[0]: row[2].split() for row in (line.split("\t") for line in LINES if line[0] != "#")}


def mention(topic):
    """Text with one of the topic's words, and the headers that the word asks for."""
    for word in WORDS[topic][0].split("+"):
        if word.startswith("@"):
            yield from mention(word[1:])
        elif word.startswith("<"):
            yield f"#include {word}"
        else:
            text = re.sub(r"^\.", "x.", word.replace("*", "x").replace("...", "x"))
            yield f"#if 0\n{re.sub('^::', 'at::', text)};\n#endif"


@pytest.mark.parametrize("topic", WORDS)
def test_it_brings_all_that_it_needs(topic):
    # The older standard's headers bring fewer of each other.
    source = "\n".join(["#include <torch/extension.h>", *mention(topic)])
    assert torchwick.build_inline(
        "k", source, extra_cflags=["-std=c++17"], no_implicit_headers=True, headers="lean"
    ).exists()

"""Compares the outcomes that the differential tests logged on Linux with those on Windows."""

import json
import math
import re
import sys
from collections import defaultdict

NUMBER = r"(-?(?:\d+\.\d+(?:e[-+]?\d+)?|\de[-+]\d+))"
# What torch and Python for Windows say otherwise, and its spelling on Linux.
OWN_WORDS = [
    (r"is only available for these backends.*?\), 'causes'", ""),
    (r"FAILED at \S+ please", ""),
    (r"struct (?=c10::|torch::)", ""),
    (r"\[F\d+ [\d:.]+", ""),
    (r"\*{2,}", "*"),  # which pad those names
    (r"vector too long|cannot create std::vector larger than max_size\(\)", ""),
    (r"unsigned __int64|long unsigned int", "uint64"),
    (r"__int64|long int", "int64"),
    (r"unsigned short|short unsigned int", "uint16"),
    (r"short int", "short"),
    (r"unit at: \w+", ""),
]
OWN_RESULTS = [
    # `long` has 32 bits, which also changes NumPy's letters and numbers for integers.
    "test_tensor_case[overloads]",
    "test_every_kind_of_value[take_buffer]",
    "test_every_kind_of_value[array_facts]",
    "objects.py::test_expression[61]",
    # A traceback has the system's paths.
    "objects.py::test_expression[15]",
    # torch does not notice that a count of elements overflows.
    "test_tensor_case[narrow]",
    # From Python 3.12, a slice has a hash and `~True` warns.
    "test_every_kind_of_value[hashed]",
    "test_every_kind_of_value[arithmetic]",
]


def read(path):
    outcomes = defaultdict(list)
    with open(path, encoding="utf-8") as file:
        for test, facts in map(json.loads, file):
            outcomes[test].append(facts)
    return outcomes


def in_common_words(text):
    for pattern, replacement in OWN_WORDS:
        text = re.sub(pattern, replacement, text)
    return text


def are_alike(linux, windows):
    """The two systems' mathematical libraries round differently."""
    ours, theirs = (re.split(NUMBER, in_common_words(text)) for text in (linux, windows))
    return ours[::2] == theirs[::2] and all(
        math.isclose(float(a), float(b), rel_tol=1e-2, abs_tol=1e-4)
        for a, b in zip(ours[1::2], theirs[1::2], strict=True)
    )


def main():
    linux, windows = map(read, sys.argv[1:])
    failed = compared = 0
    for test, theirs in windows.items():
        if any(name in test for name in OWN_RESULTS):
            continue
        pairs = list(zip(linux[test], theirs, strict=False))
        compared += len(pairs)
        different = [pair for pair in pairs if pair[0] != pair[1] and not are_alike(*pair)]
        if different or len(linux[test]) != len(theirs):
            failed += 1
            print(f"{test}: {len(different)} of {len(pairs)}", *different[:1], sep="\n  ")
    print(f"{compared} outcomes in {len(windows)} tests; {failed} tests differ")
    return 1 if failed or not compared else 0


if __name__ == "__main__":
    sys.exit(main())

"""Reduces a call to plain data, so that two builds of one function can be compared exactly."""

import functools
import json
import os
import re
import warnings

import torch

# torch's own notes the stack for each kind of GPU that it has not started, which takes long.
seed = torch.manual_seed if torch.cuda.is_available() else torch.default_generator.manual_seed


@functools.cache
def _log(path):
    return open(path, "a", 1, "utf-8")


def describe(value, arguments=()):
    if isinstance(value, torch.Generator):
        return [value is argument for argument in arguments]
    if isinstance(value, (list, tuple)):
        return type(value).__name__, [describe(item, arguments) for item in value]
    if not isinstance(value, torch.Tensor):
        return type(value).__name__, neutral(repr(value))
    facts = {
        "class": type(value).__name__,
        "shape": value.shape,
        "dtype": value.dtype,
        "device": value.device,
        "layout": value.layout,
        "requires_grad": value.requires_grad,
        "grad_fn": type(value.grad_fn).__name__,
        "version": None if value.is_inference() else value._version,
        "is argument": [value is argument for argument in arguments],
        "views argument": [value._base is argument for argument in arguments],
    }
    if value.layout == torch.strided:
        facts["strides"] = value.stride(), value.storage_offset()
    if not value.is_meta and not value.is_quantized and "bits" not in str(value.dtype):
        facts["values"] = repr(value.detach().to_dense().tolist())
    return facts


def _gradients(result, arguments):
    outputs = result if isinstance(result, (list, tuple)) else [result]
    outputs = [o for o in outputs if isinstance(o, torch.Tensor) and o.grad_fn is not None]
    inputs = [a for a in arguments if isinstance(a, torch.Tensor) and a.requires_grad]
    if not outputs or not inputs:
        return None
    total = sum((output * output).sum() for output in outputs)
    return describe(torch.autograd.grad(total, inputs, allow_unused=True))


def neutral(text):
    """Without addresses, and without what tells the two builds' names apart."""
    return re.sub(
        r"0x[0-9a-fA-F]+| \(Triggered internally at .*|(?<=cases)_(lean|full)",
        "",
        str(text),
    )


def outcome(function, *arguments, **keywords):
    seed(7)
    facts = {}
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = function(*arguments, **keywords)
            facts["result"] = describe(result, arguments)
            facts["gradients"] = _gradients(result, arguments)
        except Exception as error:
            facts["error"] = type(error).__name__, neutral(error)
            facts["causes"] = []
            while (error := error.__cause__) is not None:
                facts["causes"].append((type(error).__name__, neutral(error)))
    facts["warnings"] = [(w.category.__name__, neutral(w.message)) for w in caught]
    facts["arguments"] = [describe(a) for a in arguments if isinstance(a, torch.Tensor)]
    # scripts/test-platforms compares these between systems.
    if log := os.environ.get("TEST_OUTCOMES"):
        test = os.environ["PYTEST_CURRENT_TEST"].rpartition("tests/")[2]
        _log(log).write(json.dumps([test, repr(facts)]) + "\n")
    return facts

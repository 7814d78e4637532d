"""torch::autograd::Function, as a torch.autograd.Function.

The class of a C++ node is all inline, and differs between releases. Both kinds of function hand
their outputs and saved tensors to the same code, so this has only to undo what Python's kind adds.
"""

from typing import Any

import torch


class _NodeClass(type):
    """Python sees every C++ node as one class. Its own name is still what errors give."""

    __name__ = property(lambda _: "CppFunction")


def _forward(ctx: Any, call: list[Any], *inputs: Any) -> Any:
    forward, ctx.backward_in_binary, trace = call
    if trace:
        torch._C._set_tracing_state(trace)
    outputs, saved, dirty, constant, materialize = forward(ctx)
    if trace:
        torch._C._set_tracing_state(None)
    ctx.save_for_backward(*saved)
    if dirty:
        ctx.mark_dirty(*{id(each): each for each in dirty}.values())
    if constant:
        ctx.mark_non_differentiable(*constant)
    if not materialize:
        ctx.set_materialize_grads(False)
    call[0] = outputs
    # An input that is returned is viewed next, and __torch_function__ must not see that.
    if not set(map(id, inputs)).isdisjoint(map(id, outputs)):
        call.append(torch.DisableTorchFunction())
        call[-1].__enter__()
    return tuple(outputs)


def backward(ctx: Any, *gradients: Any) -> Any:
    return None, *ctx.backward_in_binary(ctx, gradients)


def define(name: str) -> Any:
    name = name.replace("torchwick_v1::", "")
    members = {"forward": staticmethod(_forward), "backward": staticmethod(backward)}
    function: Any = type(name, (torch.autograd.Function,), members)
    node = f"torch::autograd::CppNode<{name}{' ' * name.endswith('>')}>"
    function._backward_cls = _NodeClass(node, (function._backward_cls,), {})
    return function


def apply(function: Any, forward: Any, backward: Any, inputs: list[Any]) -> Any:
    if torch._C._are_functorch_transforms_active():
        raise RuntimeError(
            "cannot use C++ torch::autograd::Function with functorch transforms "
            "(vmap, grad, vjp, etc)"
        )
    # The tracer records the operators inside a C++ function, and not the function.
    trace = torch._C._get_tracing_state()
    call = [forward, backward, trace]
    if trace:
        torch._C._set_tracing_state(None)
    try:
        outputs = function.apply(call, *inputs)
    except NotImplementedError as error:
        if "the jvp function" not in str(error):
            raise
        raise RuntimeError(
            "jvp is not implemented for the c++ API of custom Function yet."
            "Please open a feature request on GitHub if you need this."
        ) from None
    finally:
        if len(call) > 3:
            call.pop().__exit__(None, None, None)
        if trace:
            torch._C._set_tracing_state(trace)
    for made, output in zip(call[0], outputs, strict=True) if trace else ():
        if made is not output:
            torch._C._set_value_trace(output, torch._C._get_value_trace(made))
    return outputs


def saved(ctx: Any) -> Any:
    return ctx.saved_tensors


def needs_grad(ctx: Any, position: int) -> bool:
    """Unlike ctx.needs_input_grad, it is false for an input that this pass does not ask about."""
    edges = ctx.next_functions
    if not 0 <= position < len(edges):
        raise RuntimeError("Index out of range")
    node = edges[position][0]
    if node is None or torch.autograd._is_checkpoint_valid():
        return node is not None
    try:
        return bool(torch._C._will_engine_execute_node(node))
    except RuntimeError:  # a leaf whose gradient autograd.grad returns
        return True


apply.runs_users_code = saved.runs_users_code = True  # type: ignore[attr-defined]

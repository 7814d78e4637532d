"""The installed package, on the CPU and on a GPU if there is one."""

import itertools
import random

import pytest
import torch
from torch.nn.functional import scaled_dot_product_attention
from torchwick_attention import flash_attn_func, flash_attn_varlen_func

ops = torch.ops.torchwick_attention
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
DEVICES = ["cpu", pytest.param("cuda", marks=needs_gpu)]
KINDS = [
    pytest.param("cuda", dtype, marks=needs_gpu, id=f"cuda-{dtype}")
    for dtype in (torch.half, torch.bfloat16)
]
KINDS += [
    pytest.param("cpu", dtype, id=f"cpu-{dtype}")
    for dtype in (torch.half, torch.bfloat16, torch.float)
]


def reference(q, k, v, softmax_scale=None, causal=False, window_size=(-1, -1)):
    """torch's own attention, in the dtype that it is given."""
    queries, keys = q.shape[1], k.shape[1]
    if q.numel() == 0 or keys == 0:
        return q * 0 + (k.sum() + v.sum()) * 0
    ahead = torch.arange(keys)[None] - torch.arange(queries)[:, None] - (keys - queries)
    left, right = (side if side >= 0 else keys + queries for side in window_size)
    mask = ((ahead >= -left) & (ahead <= (0 if causal else right))).to(q.device)
    sees_any = mask.any(1, keepdim=True)
    k, v = (x.repeat_interleave(q.shape[2] // x.shape[2], 2) for x in (k, v))
    out = scaled_dot_product_attention(
        *(x.transpose(1, 2) for x in (q, k, v)), mask | ~sees_any, scale=softmax_scale
    )
    return (out * sees_any).transpose(1, 2)


def with_gradients(function, inputs, dout):
    inputs = [x.detach().requires_grad_() for x in inputs]
    out = function(*inputs)
    return out, *torch.autograd.grad(out, inputs, dout)


def assert_accurate(ours, theirs, inputs):
    """Against float64, within twice torch's error. The slack is float32's own rounding."""
    dout = torch.randn(inputs[0].shape).to(inputs[0])
    exact = with_gradients(theirs, [x.double() for x in inputs], dout.double())
    # Some of torch's kernels refuse unaligned tensors.
    torchs = with_gradients(
        theirs, [x.clone(memory_format=torch.contiguous_format) for x in inputs], dout
    )
    for name, own, other, right in zip(
        ("out", "dq", "dk", "dv"), with_gradients(ours, inputs, dout), torchs, exact, strict=True
    ):
        assert (own.shape, own.dtype) == (other.shape, other.dtype)
        if right.numel():
            error, allowed = (
                (own - right).abs().max().item(),
                2 * (other - right).abs().max().item(),
            )
            assert error <= allowed + 1e-5 * max(1, right.abs().max().item()), name


def check(inputs, **options):
    assert_accurate(
        lambda *x: flash_attn_func(*x, **options), lambda *x: reference(*x, **options), inputs
    )


def tensors(device, dtype, queries, keys, heads=4, key_heads=4, dim=64, batch=(2,)):
    torch.manual_seed(0)
    shapes = [(queries, heads), (keys, key_heads), (keys, key_heads)]
    return [torch.randn(*batch, *shape, dim).to(device, dtype) for shape in shapes]


def random_options(rng):
    window = rng.choice(
        [(-1, -1), (-1, -1), (rng.randrange(150), rng.randrange(150)), (-1, 5), (70, -1)]
    )
    return {
        "causal": rng.random() < 0.5,
        "window_size": window,
        "softmax_scale": rng.choice([None, 0.05]),
    }


def starts(lengths, device):
    return torch.tensor([0, *itertools.accumulate(lengths)], dtype=torch.int32, device=device)


@pytest.mark.parametrize(("device", "dtype"), KINDS)
def test_a_plain_call(device, dtype):
    check(tensors(device, dtype, 128, 128, 8, 8))


@pytest.mark.parametrize("seed", range(24))
@pytest.mark.parametrize(("device", "dtype"), KINDS)
def test_shapes_and_masks(device, dtype, seed):
    rng = random.Random(seed)
    lengths = [1, 7, 63, 64, 129, 193] + [256, 777, 1025] * 2 * (device == "cuda")
    dim = rng.choice([8, 32, 56, 64, 64, 72, 96, 128, 128])
    inputs = tensors(
        device, dtype, rng.choice(lengths), rng.choice(lengths[1:]), 4, rng.choice([1, 2, 4]), dim
    )
    check(inputs, **random_options(rng))


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize(("device", "dtype"), KINDS)
def test_ragged_sequences(device, dtype, seed):
    rng = random.Random(seed)
    queries, keys = ([rng.choice([0, 1, 33, 64, 150]) for _ in range(4)] + [130] for _ in "qk")
    options = random_options(rng)
    inputs = tensors(
        device,
        dtype,
        sum(queries),
        sum(keys),
        4,
        rng.choice([1, 4]),
        rng.choice([24, 64, 80, 128]),
        (),
    )
    packing = (starts(queries, device), starts(keys, device), max(queries), max(keys))

    def one_by_one(q, k, v):
        pieces = zip(
            q[None].split(queries, 1), k[None].split(keys, 1), v[None].split(keys, 1), strict=True
        )
        return torch.cat([reference(*piece, **options)[0] for piece in pieces])

    assert_accurate(lambda *x: flash_attn_varlen_func(*x, *packing, **options), one_by_one, inputs)


@pytest.mark.parametrize("device", DEVICES)
def test_one_sequences_nan_stays_in_it(device):
    q, k, v = tensors(device, torch.half, 20, 20, batch=())
    v[10:] = k[10:] = torch.nan
    out = flash_attn_varlen_func(q, k, v, *[starts([10, 10], device)] * 2, 10, 10)
    assert out.isnan().flatten(1).all(1).tolist() == [False] * 10 + [True] * 10
    assert out[:10].isfinite().all()


@pytest.mark.parametrize(
    "arrange",
    [
        lambda x: x.transpose(1, 2).contiguous().transpose(1, 2),
        lambda x: torch.stack([x, x, x], 2)[:, :, 1],
        lambda x: torch.stack([x, x], -1)[..., 0],
        lambda x: torch.cat([x, x], -1)[..., 1:65],
        lambda x: x[:1, :, :1].expand(x.shape),
    ],
    ids=["heads first", "packed", "spaced", "unaligned", "expanded"],
)
@pytest.mark.parametrize("device", DEVICES)
def test_strides_change_nothing(device, arrange):
    q, k, v = map(arrange, tensors(device, torch.half, 70, 90))
    strided = with_gradients(flash_attn_func, (q, k, v), q)
    plain = with_gradients(flash_attn_func, [x.contiguous() for x in (q, k, v)], q.contiguous())
    torch.testing.assert_close(strided, plain)


@pytest.mark.parametrize("device", DEVICES)
def test_rows_with_nothing_to_attend_to_are_zeros(device):
    inputs = tensors(device, torch.half, 400, 3)
    out, dq, *_ = with_gradients(lambda *x: flash_attn_func(*x, causal=True), inputs, inputs[0])
    assert not out[:, :397].any() and not dq[:, :397].any()
    assert torch.equal(out[:, 397], inputs[2][:, 0])
    for queries, keys, batch in [(0, 5, (2,)), (5, 0, (2,)), (5, 5, (0,))]:
        check(tensors(device, torch.half, queries, keys, batch=batch))


@pytest.mark.parametrize(
    ("change", "kind", "message"),
    [
        ({"dropout_p": 0.1}, NotImplementedError, "dropout_p"),
        ({"softcap": 30.0}, NotImplementedError, "softcap"),
        ({"softmax_scale": 0.0}, ValueError, "softmax_scale"),
        ({"window_size": (-2, 0)}, ValueError, "window_size"),
        ({"q": torch.ones(2, 5, 3, 64)}, ValueError, "3 heads of q"),
        ({"v": torch.ones(2, 6, 4, 64)}, ValueError, "k shaped as v"),
        ({"q": torch.ones(5, 4, 64)}, ValueError, "batch, length, heads, dim"),
        ({"k": torch.ones(2, 5, 4, 64).half()}, TypeError, "one dtype"),
        (dict.fromkeys("qkv", torch.ones(1, 1, 1, 8).double()), TypeError, "it is Double"),
        (dict.fromkeys("qkv", torch.ones(1, 1, 1, 12)), ValueError, "head dimension.*12"),
        (dict.fromkeys("qkv", torch.ones(1, 1, 1, 256)), ValueError, "head dimension.*256"),
    ],
)
def test_what_is_unsupported_is_named(change, kind, message):
    with pytest.raises(kind, match=message):
        flash_attn_func(**dict(zip("qkv", tensors("cpu", torch.float, 5, 5), strict=True)) | change)


@pytest.mark.parametrize(
    ("bounds", "longest"), [([0, 6], 9), ([3, 2], 9), ([-1, 2], 9), ([0, 5], 4)]
)
def test_bad_bounds_are_refused(bounds, longest):
    bounds = torch.tensor(bounds, dtype=torch.int32)
    with pytest.raises(ValueError, match="cu_seqlens must rise"):
        flash_attn_varlen_func(
            *tensors("cpu", torch.float, 5, 5, batch=()), bounds, bounds, longest, longest
        )


def test_second_derivatives_are_refused():
    q, k, v = (x.requires_grad_() for x in tensors("cpu", torch.float, 5, 5))
    (dq,) = torch.autograd.grad(flash_attn_func(q, k, v).sum(), q, create_graph=True)
    with pytest.raises(NotImplementedError, match="second derivatives"):
        dq.sum().backward()


@pytest.mark.parametrize("is_packed", [False, True])
@pytest.mark.parametrize("device", DEVICES)
def test_opcheck_and_compile(device, is_packed):
    inputs = tensors(device, torch.half, 9, 12, 4, 2, 16, () if is_packed else (2,))
    packing = (starts([4, 5], device), starts([2, 10], device), 5, 10) if is_packed else ()
    forward, backward = (ops.varlen_fwd, ops.varlen_bwd) if is_packed else (ops.fwd, ops.bwd)
    rest = (*packing, 0.25, True, -1, -1)
    torch.library.opcheck(forward, (*(x.detach().requires_grad_() for x in inputs), *rest))
    torch.library.opcheck(backward, (inputs[0], *forward(*inputs, *rest), *inputs, *rest))

    def function(*x):
        return (flash_attn_varlen_func if is_packed else flash_attn_func)(*x, *packing, causal=True)

    compiled = torch.compile(function, fullgraph=True)
    torch.testing.assert_close(
        with_gradients(compiled, inputs, inputs[0]), with_gradients(function, inputs, inputs[0])
    )


@needs_gpu
def test_memory_grows_with_the_length():
    def peak(length):
        inputs = tensors("cuda", torch.half, length, length, 1, 1)
        torch.cuda.reset_peak_memory_stats()
        before = torch.cuda.memory_allocated()
        with_gradients(flash_attn_func, inputs, inputs[0])
        return torch.cuda.max_memory_allocated() - before

    assert peak(65536) < 9 * peak(8192)


@needs_gpu
@pytest.mark.parametrize("is_packed", [False, True])
def test_past_two_to_the_31_elements(is_packed):
    if torch.cuda.get_device_properties().total_memory < 60e9:
        pytest.skip("this needs 50 GB on the GPU")
    x = torch.randn(2080, 256, 32, 128, dtype=torch.half, device="cuda")
    assert x.numel() > 2**31

    def results(x):
        if not is_packed:
            return with_gradients(flash_attn_func, (x, x, x), x)
        packing = (*[starts([256] * len(x), "cuda")] * 2, 256, 256)
        flat = x.flatten(0, 1)
        found = with_gradients(lambda *y: flash_attn_varlen_func(*y, *packing), [flat] * 3, flat)
        return [each.view(x.shape) for each in found]

    torch.testing.assert_close(
        [each[-1:].clone() for each in results(x)],
        list(results(x[-1:].clone())),
        atol=1e-3,
        rtol=1e-2,
    )

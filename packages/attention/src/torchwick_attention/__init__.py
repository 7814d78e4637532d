"""Attention with FlashAttention 2's interface."""

from __future__ import annotations

from torch import Tensor

from torchwick_attention._operators import ops

__all__ = ["flash_attn_func", "flash_attn_varlen_func"]


def _options(
    q: Tensor, scale: float | None, causal: bool, window: tuple[int, int], **unsupported: bool
) -> tuple[float, bool, int, int]:
    for name, is_used in unsupported.items():
        if is_used:
            raise NotImplementedError(f"torchwick_attention does not support {name}")
    if len(window) != 2:
        raise ValueError(f"window_size must be (left, right), and it is {window}")
    if scale is None:
        scale = max(q.shape[-1], 1) ** -0.5 if q.dim() else 1.0
    return scale, causal, window[0], window[1]


def flash_attn_func(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    dropout_p: float = 0.0,
    softmax_scale: float | None = None,
    causal: bool = False,
    window_size: tuple[int, int] = (-1, -1),
    softcap: float = 0.0,
    alibi_slopes: Tensor | None = None,
    deterministic: bool = False,
    return_attn_probs: bool = False,
) -> Tensor:
    """Attention over tensors of (batch, length, heads, dim). `k` and `v` may have fewer heads.

    The last query lines up with the last key. A query sees `window_size` keys to the left and
    right of its own place, where -1 is all of them, and with `causal` none to the right. A query
    that sees no key gives zeros. `dropout_p` and the last four must keep their defaults.
    """
    options = _options(
        q,
        softmax_scale,
        causal,
        window_size,
        dropout_p=dropout_p != 0,
        softcap=softcap != 0,
        alibi_slopes=alibi_slopes is not None,
        deterministic=deterministic,
        return_attn_probs=return_attn_probs,
    )
    return ops.fwd.default(q, k, v, *options)[0]


def flash_attn_varlen_func(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    cu_seqlens_q: Tensor,
    cu_seqlens_k: Tensor,
    max_seqlen_q: int,
    max_seqlen_k: int,
    dropout_p: float = 0.0,
    softmax_scale: float | None = None,
    causal: bool = False,
    window_size: tuple[int, int] = (-1, -1),
    softcap: float = 0.0,
    alibi_slopes: Tensor | None = None,
    deterministic: bool = False,
    return_attn_probs: bool = False,
    block_table: Tensor | None = None,
) -> Tensor:
    """As `flash_attn_func`, for sequences that lie end to end in (total, heads, dim).

    Sequence i has the rows from `cu_seqlens[i]` up to `cu_seqlens[i + 1]`, which are int32.
    """
    options = _options(
        q,
        softmax_scale,
        causal,
        window_size,
        dropout_p=dropout_p != 0,
        softcap=softcap != 0,
        alibi_slopes=alibi_slopes is not None,
        deterministic=deterministic,
        return_attn_probs=return_attn_probs,
        block_table=block_table is not None,
    )
    packing = (cu_seqlens_q, cu_seqlens_k, max_seqlen_q, max_seqlen_k)
    return ops.varlen_fwd.default(q, k, v, *packing, *options)[0]

"""A linear layer with its adapter, for a CPU that is short of memory bandwidth.

A step of a search multiplies a dozen rows by every weight of the model, and spends its
time on fetching the weights. Chat models are published in 16 bits, so they can be kept
in 16 and widened on their way into the product, which halves that. An adapter stays
apart: the merged matrix W + BA would need all 32 bits.
"""

from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.utils.weak import WeakIdKeyDictionary

Projection = Callable[[Tensor], Tensor]

FEW_ROWS = 128  # with more, the time goes into arithmetic
# fp16 holds every weight of a bf16 model, but for the last bits of the very smallest.
ROUNDING = 1e-7

# For each frozen matrix, a stamp of its contents, and its copy in 16 bits if any.
_packed = WeakIdKeyDictionary()


def _in_16_bits(weight: Tensor) -> Any:
    """The matrix as FBGEMM wants it, or None if that would change it."""
    if weight.requires_grad or torch.backends.quantized.engine not in ("x86", "fbgemm"):
        return None
    stamp = (weight.data_ptr(), weight._version)
    if weight not in _packed or _packed[weight][0] != stamp:
        fits = (weight.half() - weight).abs().max() < ROUNDING
        copy = torch.ops.quantized.linear_prepack_fp16(weight) if fits else None
        _packed[weight] = (stamp, copy)
    return _packed[weight][1]


def projection(layer: Any) -> Projection:
    """What `layer` does to rows [tokens, inputs]. It is a `Linear`, or peft's."""
    weight = layer.weight
    packed = None if torch.is_grad_enabled() else _in_16_bits(weight)

    def by_weight(rows: Tensor) -> Tensor:
        if packed is None or len(rows) > FEW_ROWS:
            return F.linear(rows, weight)
        return torch.ops.quantized.linear_dynamic_fp16.default(rows, packed)

    if isinstance(layer, nn.Linear) or layer.disable_adapters or layer.merged:
        return by_weight
    a = layer.lora_A["default"].weight.T  # [inputs, rank]
    b = layer.lora_B["default"].weight.T  # [rank, outputs]
    scaling = layer.scaling["default"]
    return lambda rows: by_weight(rows).addmm_(rows @ a, b, alpha=scaling)

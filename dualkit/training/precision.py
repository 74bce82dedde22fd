"""Mixed precision: 16-bit arithmetic on 32-bit weights."""

import os

import torch

from dualkit.errors import require_one_of

TYPES = {"fp32": torch.float32, "fp16": torch.float16, "bf16": torch.bfloat16}


def choose_precision(device: torch.device) -> str:
    """The one in DUALKIT_PRECISION. Otherwise fp32, or on CUDA bf16 where it is native and else fp16."""
    name = os.environ.get("DUALKIT_PRECISION")
    if not name and device.type == "cuda":  # Colab's T4 only emulates bf16, and slowly
        name = "bf16" if torch.cuda.get_device_capability(device)[0] >= 8 else "fp16"
    require_one_of("precision", name or "fp32", TYPES)
    return name or "fp32"


class Precision:
    def __init__(self, device: torch.device) -> None:
        self.device, self.name = device, choose_precision(device)
        # Small gradients would be zero in fp16, so the loss is scaled up first.
        self.scaler = torch.amp.GradScaler(device.type, enabled=self.name == "fp16")

    def autocast(self) -> torch.autocast:
        # A weight that was cached while the game generates, without gradients, would never get any.
        mixed = self.name != "fp32"
        return torch.autocast(
            self.device.type, TYPES[self.name] if mixed else None, mixed, cache_enabled=False
        )

    def may_overflow(self) -> bool:
        """Whether an infinite gradient may only mean that the scale is still too high."""
        return self.scaler.get_scale() > 1

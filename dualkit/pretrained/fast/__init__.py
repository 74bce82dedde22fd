"""Faster ways to run a chat model of the Llama family on a CPU.

They give what `ChatPlayer`'s plain code gives, which runs everywhere else, and under
`plain_paths()`. Nothing in the course depends on reading them.
"""

from dualkit.pretrained.fast.llama import is_plain_llama
from dualkit.pretrained.fast.scoring import score_replies
from dualkit.pretrained.fast.step import LlamaStep

__all__ = ["LlamaStep", "is_plain_llama", "score_replies"]

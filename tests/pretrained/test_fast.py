"""The fast paths of a Llama chat model, against the plain code."""

import copy
import random

import pytest
import torch

from dualkit.corpora import pad
from dualkit.models import Beam, Greedy, Sampling
from dualkit.models.fast import plain_paths
from dualkit.pretrained.fast import is_plain_llama, linear
from dualkit.pretrained.fast.prefix_tree import PrefixTree
from tests.pretrained.examples import ENGLISH, FRENCH
from tests.pretrained.test_chat import chat_pair


@pytest.fixture(params=["fp32", "bf16"])
def pair(request):
    """With adapters that add something, on weights that were published like this."""
    pair = chat_pair().eval()
    torch.manual_seed(0)
    for weight in pair.parameters():
        if weight.requires_grad:
            weight.data.normal_(0, 0.1)
        elif request.param == "bf16":
            weight.data = weight.data.bfloat16().float()
    assert is_plain_llama(pair.primal.network)
    return pair


def test_a_tree_has_each_prefix_once_and_attends_as_separate_sequences_do():
    rng = random.Random(0)
    torch.manual_seed(0)
    for opening in ([], [7], [7, 8, 9]) * 10:
        sequences = [
            opening + rng.choices([1, 2], k=rng.randint(not opening, 4))
            for _ in range(rng.randint(1, 6))
        ]
        tree = PrefixTree(sequences)
        prefixes = {tuple(one[: n + 1]) for one in sequences for n in range(len(one))}
        assert len(tree.tokens) == len(prefixes)

        queries, keys, values = torch.randn(3, len(prefixes), 1, 4)
        read = tree.attend(0, queries, keys, values)[:, 0]
        for sequence, path in zip(sequences, tree.paths):
            path = path[: len(sequence)]
            assert tree.tokens[path].tolist() == sequence
            for place, node in enumerate(path):
                seen = path[: place + 1]
                weights = (keys[seen, 0] @ queries[node, 0] / 2).softmax(0)
                torch.testing.assert_close(read[node], weights @ values[seen, 0])


def test_scores_and_gradients_are_the_same(pair):
    sources = pad(pair.tokenizers[0].encode_all(ENGLISH[:2]))
    targets = pad(pair.tokenizers[1].encode_all([*FRENCH[:3], "", *FRENCH[:1] * 2]))
    weights = [one for one in pair.primal.parameters() if one.requires_grad]

    def results():
        scores = pair.primal.log_prob(sources, targets)
        with torch.no_grad():
            untracked = pair.primal.log_prob(sources, targets).per_token
        gradients = torch.autograd.grad(scores.loss(0.1), weights)
        return scores.per_token, scores.uniform, untracked, gradients

    fast = results()
    with plain_paths():
        torch.testing.assert_close(fast, results(), atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize(
    "search", [Greedy(), Beam(3), Sampling(3, 0.7, seed=0)], ids=str
)
def test_searches_find_the_same(pair, search):
    sources = pad(pair.tokenizers[0].encode_all(ENGLISH))
    fast = pair.primal.generate(sources, search)
    with plain_paths():
        plain = pair.primal.generate(sources, search)
    assert len(fast.lengths.unique()) > 1  # so some rows have ended before others
    assert torch.equal(fast.tokens, plain.tokens)
    torch.testing.assert_close(fast.log_prob, plain.log_prob, atol=2e-3, rtol=1e-4)


@torch.no_grad()
def test_a_matrix_is_halved_only_if_it_stays_the_same_and_never_goes_stale():
    layer = torch.nn.Linear(64, 32, bias=False).requires_grad_(False)
    rows = torch.randn(3, 64)
    for change in (lambda w: w, lambda w: w.bfloat16(), lambda w: 2 * w):
        layer.weight.copy_(change(layer.weight))
        torch.testing.assert_close(linear.projection(layer)(rows), layer(rows))


def test_a_hook_or_dropout_takes_the_plain_path(pair):
    hooked = copy.deepcopy(pair.primal.network)
    hooked.model.layers[0].mlp.register_forward_hook(lambda *_: None)
    assert not is_plain_llama(hooked)
    pair.primal.network.train().model.layers[0].self_attn.attention_dropout = 0.1
    assert not is_plain_llama(pair.primal.network)

"""Fetches and loads a model: its settings, its vocabulary and safetensors, and never its code or a pickle."""

import os
from functools import cache
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError

from dualkit.errors import DualkitError
from dualkit.extras import extra

FILES = ["*.json", "model*.safetensors", "*.model", "*.spm", "merges.txt", "vocab.txt"]
SMALL_ENCODER, SMALL_WRITER = "sentence-transformers/all-MiniLM-L6-v2", "google/flan-t5-small"
MEGABYTES = {
    SMALL_ENCODER: 91,
    "openai/whisper-tiny": 151,
    "google-t5/t5-small": 242,
    "distilbert/distilbert-base-cased-distilled-squad": 261,
    SMALL_WRITER: 308,
    "distilbert/distilgpt2": 353,
    "openai-community/gpt2": 548,
    "google/flan-t5-base": 990,
}


def library(name: str) -> Any:
    """One of the extra's libraries. They take seconds to import, so nothing else waits for them."""
    os.environ["USE_HUB_KERNELS"] = "0"  # or transformers would fetch compiled code from the hub, and run it
    return extra(name, "pretrained")


def full_name(name: str | Path) -> str:
    """What a checkpoint stores: the name on the hub, or a folder's whole path."""
    folder = Path(name).expanduser()
    return str(folder.resolve()) if folder.is_dir() else str(name)


def find(name: str) -> Path:
    """The model's folder. One that is on the hub is downloaded once."""
    if not Path(name).is_dir() and (Path(name).is_absolute() or name.startswith((".", "~"))):
        raise DualkitError(f"The pretrained model's folder {name} does not exist.")
    folder = Path(name) if Path(name).is_dir() else _download(name)
    if not (folder / "config.json").exists() or not any(folder.glob("model*.safetensors")):
        raise DualkitError(
            f"{name} lacks config.json or model.safetensors. Weights in another format, such as "
            "pytorch_model.bin, are not read: they can run code."
        )
    return folder


@cache
def _download(name: str) -> Path:
    hub, errors = library("huggingface_hub"), library("huggingface_hub.errors")
    try:
        if isinstance(weights := hub.try_to_load_from_cache(name, "model.safetensors"), str):
            return Path(weights).parent  # its largest file is here, so the hub is not asked
        return Path(hub.snapshot_download(name, allow_patterns=FILES, ignore_patterns=["*/*"]))
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        raise DualkitError(f"{name} is neither a folder nor a model that the hub lets you have.") from None
    except OSError as error:
        size = f"{MEGABYTES[name]} MB" if name in MEGABYTES else "its size is on its page on the hub"
        raise DualkitError(
            f"The model {name} ({size}) is not on this computer, and could not be downloaded. "
            "Try again with a network, or give a folder that holds a copy."
        ) from error


def load_tokenizer(name: str) -> Any:
    return _load("AutoTokenizer", name, split_special_tokens=True)


def is_encoder_decoder(name: str) -> bool:
    return _load("AutoConfig", name).is_encoder_decoder


def load_model(name: str, encoder_decoder: bool) -> Any:
    """In fp32, with plain attention: the kind whose weights can be shown."""
    if is_encoder_decoder(name) != encoder_decoder:
        raise DualkitError(
            f"A player is an encoder–decoder, such as google-t5/t5-small, and {name} is none."
            if encoder_decoder
            else f"A judge is a causal language model, such as distilbert/distilgpt2, and {name} is none."
        )
    auto = "AutoModelForSeq2SeqLM" if encoder_decoder else "AutoModelForCausalLM"
    options = {"use_safetensors": True, "dtype": torch.float32, "attn_implementation": "eager"}
    model, report = _load(auto, name, output_loading_info=True, **options)
    if missing := sorted(report["missing_keys"]):  # transformers would draw them at random, and go on
        raise DualkitError(f"{name} has no weights for {missing[0]}. It was made for another task.")
    return model


def load_encoder(name: str, spans: bool = False) -> Any:
    """A model like BERT. With `spans` it has a layer that marks an answer, which is new if it had none."""
    if is_encoder_decoder(name):
        raise DualkitError(f"{name} is an encoder–decoder. Give an encoder, such as {SMALL_ENCODER}.")
    auto = "AutoModelForQuestionAnswering" if spans else "AutoModel"
    return _load(auto, name, use_safetensors=True, dtype=torch.float32)


def _load(auto: str, name: str, **options: Any) -> Any:
    transformers, folder = library("transformers"), find(name)
    shown, verbosity = transformers.logging.is_progress_bar_enabled(), transformers.logging.get_verbosity()
    transformers.logging.disable_progress_bar()
    transformers.logging.set_verbosity_error()  # its notes on loading are addressed to a model's makers
    try:
        load = getattr(transformers, auto).from_pretrained
        return load(folder, local_files_only=True, trust_remote_code=False, **options)
    except (OSError, ValueError, SafetensorError) as error:
        own_code = "trust_remote_code" in str(error)
        reason = "it needs code of its own, which dualkit does not run." if own_code else error
        raise DualkitError(f"{name} could not be loaded: {reason}") from error
    finally:
        transformers.logging.set_verbosity(verbosity)
        if shown:
            transformers.logging.enable_progress_bar()


def require_room(model: Any, length: int) -> None:
    """A model with learned positions has only so many."""
    if length > (room := positions(model)):
        raise DualkitError(f"This model reads at most {room:,} tokens, not {length:,}. Split the text.")


def positions(model: Any) -> int:
    return getattr(model.config, "max_position_embeddings", None) or 2**31

"""Downloads a model from the Hugging Face hub into that library's cache, once."""

from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from dualkit.errors import DualkitError
from dualkit.pretrained.folders import is_usable
from dualkit.pretrained.libraries import library

# Settings, safetensors and vocabularies, and never code or a pickle. A chat template
# only lays out text, in Jinja's sandbox.
FILES = [
    "*.json",
    "model*.safetensors",
    "*.model",
    "*.spm",
    "merges.txt",
    "vocab.txt",
    "chat_template.jinja",
]

SMALL_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
SMALL_WRITER = "google/flan-t5-small"
SMALL_CHAT = "HuggingFaceTB/SmolLM2-135M-Instruct"

# All that the lessons and the shipped adapters load, each at the commit that they were
# made with. Its makers may change a model's main branch at any time.
LESSON_MODELS = {
    "google-t5/t5-small": "df1b051c49625cf57a3d0d8d3863ed4d13564fe4",
    "distilbert/distilgpt2": "2290a62682d06624634c1f46a6ad5be0f47f38aa",
    SMALL_WRITER: "0fc9ddf78a1e988dac52e2dac162b0ede4fd74ab",
    SMALL_ENCODER: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    SMALL_CHAT: "12fd25f77366fa6b3b4b768ec3050bf629380bac",
    "cross-encoder/ms-marco-MiniLM-L6-v2": "233902d25c440f23af6f7d6e94d2946bac0bee0a",
}
MEGABYTES = {
    SMALL_ENCODER: 91,
    "cross-encoder/ms-marco-MiniLM-L6-v2": 91,
    "openai/whisper-tiny": 151,
    "google-t5/t5-small": 242,
    "distilbert/distilbert-base-cased-distilled-squad": 261,
    SMALL_CHAT: 272,
    SMALL_WRITER: 308,
    "distilbert/distilgpt2": 353,
    "openai-community/gpt2": 548,
    "google/flan-t5-base": 990,
}
REFUSALS = (400, 401, 403, 404)  # the HTTP statuses with which the hub says no


@cache
def download(name: str) -> Path:
    """The model's folder in the cache. Files that it lacks are fetched."""
    revision = LESSON_MODELS.get(name, "main")
    try:
        return _complete_copy(name, revision) or _fetch(name, revision)
    except DualkitError:
        raise
    # Each version of the hub's client has its own errors for a network that fails.
    except Exception as error:
        folder = _usable_copy(name, revision) or _usable_copy(name, "main")
        if folder is None:
            raise DualkitError(_explain_failure(name, error)) from error
        return folder


def _snapshot(name: str, revision: str, **options: Any) -> Path:
    folder = library("huggingface_hub").snapshot_download(
        name,
        revision=revision,
        allow_patterns=FILES,
        ignore_patterns=["*/*"],
        **options,
    )
    return Path(folder)


def _complete_copy(name: str, revision: str) -> Path | None:
    """The folder, if the cache has all of its files. The network is not used."""
    if _main_stands_in(name, revision):
        revision = "main"
    try:
        folder = _snapshot(name, revision, local_files_only=True)
    except OSError:  # it is not there, or lacks a file that the hub has listed
        return None
    # Another program may have taken only some files, and have left no such list.
    if is_usable(folder) and (folder / "tokenizer_config.json").exists():
        return folder
    return None


def _usable_copy(name: str, revision: str) -> Path | None:
    """A copy that can be loaded, though it may lack files that are not essential."""
    client = library("huggingface_hub")
    with suppress(library("huggingface_hub.errors").HFValidationError):
        config = client.try_to_load_from_cache(name, "config.json", revision=revision)
        if isinstance(config, str) and is_usable(Path(config).parent):
            return Path(config).parent
    return None


def _fetch(name: str, revision: str) -> Path:
    try:
        return _snapshot(name, revision)
    except Exception as error:
        if revision == "main" or not _is_refusal(error):
            raise
    # A mirror may serve only the main branch. Adapters notice if its weights differ.
    folder = _snapshot(name, "main")
    with suppress(OSError):  # a shared cache may be read-only
        _stand_in_mark(folder, revision).touch()
    return folder


def _main_stands_in(name: str, revision: str) -> bool:
    """Whether an earlier download took the main branch, for lack of this revision."""
    main = _usable_copy(name, "main")
    if main is None or not _stand_in_mark(main, revision).exists():
        return False
    return _usable_copy(name, revision) is None


def _stand_in_mark(snapshot: Path, revision: str) -> Path:
    """An empty file, which says that the hub did not have this revision."""
    return snapshot.parent.parent / f"dualkit-took-main-for-{revision}"


def _is_refusal(error: BaseException) -> bool:
    """Whether the hub has answered, and has said no."""
    for cause in (error, error.__cause__):
        response = getattr(cause, "response", None)
        if getattr(response, "status_code", None) in REFUSALS:
            return True
    return False


def _explain_failure(name: str, error: Exception) -> str:
    is_bad_name = isinstance(error, library("huggingface_hub.errors").HFValidationError)
    if is_bad_name or _is_refusal(error):
        return f"{name} is neither a folder nor a model that the hub lets you have."
    size = "its size is on its page on the hub"
    if name in MEGABYTES:
        size = f"{MEGABYTES[name]} MB"
    first_line = str(error.__cause__ or error).partition("\n")[0]
    cause = first_line.rstrip(".") or "no answer"
    return (
        f"The model {name} ({size}) is not on this computer, or only a part of it is, "
        f"and the download failed or broke off: {cause}. Try again with a steady "
        "network, which fetches only the missing files. Or give a folder that holds a "
        "copy."
    )

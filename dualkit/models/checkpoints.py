"""Saving and loading a pair: half-precision safetensors, two tokenizers and a JSON file. No pickle."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path

import safetensors.torch
import torch

from dualkit.corpora.tokenizers import read_tokenizer
from dualkit.errors import DualkitError
from dualkit.files import DATA, write_atomically
from dualkit.models.architecture import Architecture
from dualkit.models.pair import DualPair, build_pair

FORMAT = 1
MANIFEST = "checkpoint.json"


def shipped_checkpoints() -> list[str]:
    """The names of the trained pairs that come with dualkit."""
    return sorted(path.parent.name for path in (DATA / "checkpoints").glob(f"*/{MANIFEST}"))


def save_pair(pair: DualPair, folder: str | Path, overwrite: bool = False) -> Path:
    """Write the pair to a folder. An older checkpoint there stays whole until the new one is."""
    folder = Path(folder)
    if pair.architecture is None:
        raise DualkitError("This pair was not made by `build_pair`, so it could not be built again.")
    if (folder / MANIFEST).exists() and not overwrite:
        raise DualkitError(f"{folder} already holds a checkpoint. Pass overwrite=True to replace it.")
    weights = {name: p.detach().cpu().half().contiguous() for name, p in pair.named_parameters()}
    if not all(tensor.isfinite().all() for tensor in weights.values()):
        raise DualkitError("Some weights are NaN or too large for half precision; nothing was saved.")
    contents = {
        "weights.safetensors": safetensors.torch.save(weights),
        "x.tokenizer": pair.tokenizers[0].to_bytes(),
        "y.tokenizer": pair.tokenizers[1].to_bytes(),
    }
    # A file is named after its content, so writing the manifest is the one step that switches over.
    files = {role: _file_name(role, content) for role, content in contents.items()}
    for role, content in contents.items():
        write_atomically(folder / files[role], content)
    manifest = {
        "format": FORMAT,
        "languages": pair.languages,
        "units": [tokenizer.unit for tokenizer in pair.tokenizers],
        "architecture": asdict(pair.architecture),
        "files": files,
    }
    write_atomically(folder / MANIFEST, (json.dumps(manifest, indent=2) + "\n").encode())
    for role, name in files.items():
        for path in folder.glob(role.replace(".", f"-{'[0-9a-f]' * 12}.")):
            if path.name != name:
                path.unlink()
    return folder


def load_pair(name: str | Path, device: torch.device | str = "cpu") -> DualPair:
    """A pair from a checkpoint folder, or a shipped one by its name."""
    folder = Path(name).expanduser()
    if not (folder / MANIFEST).is_file():
        if str(name) not in shipped_checkpoints():
            raise DualkitError(
                f"Unknown model {str(name)!r}. Give a folder that holds a {MANIFEST}, "
                f"or one of: {', '.join(shipped_checkpoints())}."
            )
        folder = DATA / "checkpoints" / name
    try:
        return _read(folder).to(device).eval()
    except DualkitError:
        raise
    except (KeyError, TypeError, ValueError, AttributeError, FileNotFoundError) as error:
        raise DualkitError(f"The checkpoint in {folder} is damaged: {error!r}") from None


def _file_name(role: str, content: bytes) -> str:
    return role.replace(".", f"-{hashlib.sha256(content).hexdigest()[:12]}.")


def _read(folder: Path) -> DualPair:
    manifest = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))
    if manifest["format"] > FORMAT:
        raise DualkitError(
            f"The checkpoint in {folder} has format {manifest['format']}, "
            f"and this dualkit reads up to {FORMAT}. Upgrade dualkit."
        )
    contents = {}
    for role, name in manifest["files"].items():
        contents[role] = (folder / Path(name).name).read_bytes()
        if _file_name(role, contents[role]) != name:
            raise DualkitError(f"{folder / name} is damaged or cut short: its checksum is wrong.")
    tokenizers = [
        read_tokenizer(u, contents[f"{side}.tokenizer"]) for side, u in zip("xy", manifest["units"])
    ]
    pair = build_pair(manifest["languages"], tokenizers, Architecture(**manifest["architecture"]))
    weights = safetensors.torch.load(contents["weights.safetensors"])
    if {name: w.shape for name, w in weights.items()} != {n: p.shape for n, p in pair.named_parameters()}:
        raise DualkitError(f"The weights in {folder} do not fit the architecture in its {MANIFEST}.")
    pair.load_state_dict(weights, strict=False)  # a shared parameter is stored under its first name only
    return pair

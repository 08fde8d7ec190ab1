"""Converts a SmolLM2 or SmolLM3 model from safetensors to a GGUF file, for llama-quantize to shrink.

usage: convert_model.py FOLDER OUT.gguf

FOLDER holds config.json, tokenizer.json, tokenizer_config.json, the *.safetensors files, and
chat_template.jinja if the model has one.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

Weights = NDArray[np.uint16]  # the bits of bfloat16 numbers

# llama.cpp's names for each kind of model, and for the way in which its tokenizer splits text.
FAMILIES = {"llama": (gguf.MODEL_ARCH.LLAMA, "smollm"), "smollm3": (gguf.MODEL_ARCH.SMOLLM3, "llama-bpe")}


def read_tensors(path: Path) -> Iterator[tuple[str, Weights]]:
    """A safetensors file is the length of a JSON index, the index, then the data."""
    content = np.memmap(path, dtype=np.uint8, mode="r")
    start = 8 + int.from_bytes(content[:8].tobytes(), "little")
    index = json.loads(content[8:start].tobytes())
    index.pop("__metadata__", None)
    for name, entry in index.items():
        if entry["dtype"] != "BF16":
            raise ValueError(f"{name} is {entry['dtype']}, and only BF16 is supported")
        first, last = entry["data_offsets"]
        yield name, content[start + first : start + last].view("<u2").reshape(entry["shape"])


def interleave_halves(weights: Weights, heads: int) -> Weights:
    """Rotary embedding pairs a head's two halves in the source, and neighbouring rows in llama.cpp."""
    rows = np.arange(len(weights)).reshape(heads, 2, -1)
    return weights[np.stack([rows[:, 0], rows[:, 1]], axis=-1).ravel()]


def add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_BF16)
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])


def add_tokenizer(writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any], splitting: str) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    settings = json.loads((folder / "tokenizer_config.json").read_bytes())
    # Each added token, such as <think>, becomes a control token, so that no message can spell one.
    control = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    numbers = tokenizer["model"]["vocab"] | control
    tokens = sorted(numbers, key=numbers.get)
    merges = tokenizer["model"]["merges"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(splitting)
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if t in control else gguf.TokenType.NORMAL for t in tokens]
    )
    writer.add_token_merges([merge if isinstance(merge, str) else " ".join(merge) for merge in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(numbers[settings["eos_token"]])
    writer.add_add_bos_token(False)
    writer.add_chat_template(settings.get("chat_template") or (folder / "chat_template.jinja").read_text())


def add_weights(
    writer: gguf.GGUFWriter, path: Path, config: dict[str, Any], architecture: gguf.MODEL_ARCH
) -> None:
    names = gguf.get_tensor_name_map(architecture, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for source_name, source in read_tensors(path):
        name = names.get_name(source_name, try_suffixes=(".weight",))
        if name is None:
            raise ValueError(f"{source_name} is not a tensor of a {config['model_type']} model")
        part = source_name.split(".")[-2]
        weights = interleave_halves(source, heads[part]) if part in heads else source
        if weights.ndim == 1:
            # A bfloat16 is the upper half of a float32.
            writer.add_tensor(name, (weights.astype(np.uint32) << np.uint32(16)).view(np.float32))
        else:
            writer.add_tensor(name, weights.view(np.uint8), raw_dtype=gguf.GGMLQuantizationType.BF16)


def convert(folder: Path, target: Path) -> None:
    config = json.loads((folder / "config.json").read_bytes())
    if config["model_type"] not in FAMILIES:
        sys.exit(f"convert_model.py converts {' and '.join(FAMILIES)} models, not {config['model_type']}")
    architecture, splitting = FAMILIES[config["model_type"]]
    writer = gguf.GGUFWriter(target, gguf.MODEL_ARCH_NAMES[architecture])
    writer.add_name(folder.name)
    add_shape(writer, config)
    add_tokenizer(writer, folder, config, splitting)
    for path in sorted(folder.glob("*.safetensors")):
        add_weights(writer, path, config, architecture)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    convert(Path(sys.argv[1]), Path(sys.argv[2]))

"""Fetch the two test models from their makers, and write them in the form that llama.cpp reads.

    python -m tests.models.conversion FOLDER

llama.cpp's own converter is not in its conda-forge package, and needs PyTorch.
"""

import json
import sys
from pathlib import Path

import gguf
import numpy as np
from huggingface_hub import snapshot_download

EMBEDDER = ("sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41")
LANGUAGE_MODEL = ("HuggingFaceTB/SmolLM2-1.7B-Instruct", "31b70e2e869a7173562077fd711b654946d38674")
_FILES = ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"]


def write_embedder(source, target):
    config, tokenizer = _json(source, "config"), _json(source, "tokenizer")
    writer = _writer(target, "bert", config)
    writer.add_layer_norm_eps(config["layer_norm_eps"])
    writer.add_causal_attention(False)
    writer.add_pooling_type(gguf.PoolingType.MEAN)
    writer.add_token_type_count(config["type_vocab_size"])
    tokens, types = _vocabulary(tokenizer)
    writer.add_tokenizer_model("bert")
    # WordPiece marks the pieces that continue a word, and llama.cpp those that start one.
    writer.add_token_list(
        [
            token if kind == gguf.TokenType.CONTROL else token[2:] if token.startswith("##") else f"\u2581{token}"
            for token, kind in zip(tokens, types, strict=True)
        ]
    )
    writer.add_token_types(types)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.BERT, config["num_hidden_layers"])
    for name, tensor in _tensors(source):
        if not name.startswith(("pooler.", "embeddings.position_ids")):
            writer.add_tensor(names.get_name(name, (".weight", ".bias")), tensor)
    _finish(writer)


def write_language_model(source, target):
    config, tokenizer = _json(source, "config"), _json(source, "tokenizer")
    heads = config["num_attention_heads"]
    writer = _writer(target, "llama", config)
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    tokens, types = _vocabulary(tokenizer)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(types)
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(_json(source, "tokenizer_config")["chat_template"])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in _tensors(source):
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # llama.cpp rotates neighbouring rows of a head, and the original its two halves.
            tensor = tensor.reshape(heads, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
        # conda-forge's build uses no AVX, and runs eight bits several times as fast as four.
        kind = gguf.GGMLQuantizationType["F32" if tensor.ndim == 1 else "Q8_0"]
        writer.add_tensor(names.get_name(name, (".weight",)), gguf.quantize(tensor, kind), raw_dtype=kind)
    _finish(writer)


def _json(source, name):
    return json.loads((source / f"{name}.json").read_bytes())


def _writer(target, architecture, config):
    writer = gguf.GGUFWriter(target, architecture)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    return writer


def _vocabulary(tokenizer):
    numbers = tokenizer["model"]["vocab"]
    special = {each["content"] for each in tokenizer["added_tokens"]}
    tokens = sorted(numbers, key=numbers.get)
    return tokens, [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]


def _tensors(source):
    """Each tensor of floats in a safetensors file, as float32. That format's library cannot give numpy a bfloat16."""
    data = np.memmap(source / "model.safetensors", mode="r")
    start = 8 + int.from_bytes(data[:8], "little")
    for name, entry in json.loads(bytes(data[8:start])).items():
        if entry.get("dtype") in ("F32", "BF16"):
            first, last = entry["data_offsets"]
            raw = np.array(data[start + first : start + last])
            if entry["dtype"] == "BF16":
                raw = raw.view("<u2").astype("<u4") << 16
            yield name, raw.view("<f4").reshape(entry["shape"])


def _finish(writer):
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def main(folder):
    folder.mkdir(parents=True, exist_ok=True)
    for name, (repository, revision), write in (
        ("embedder", EMBEDDER, write_embedder),
        ("chat", LANGUAGE_MODEL, write_language_model),
    ):
        write(Path(snapshot_download(repository, revision=revision, allow_patterns=_FILES)), folder / f"{name}.gguf")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

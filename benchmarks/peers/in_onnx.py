"""A MiniLM as stock int8 ONNX: Xenova's file for English, and ONNX Runtime's default quantisation for Chinese."""

import os
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from benchmarks.peers import MINILM
from benchmarks.peers.batches import Batch, by_length

EXPORTED = Path(__file__).parents[2] / "runs" / "multilingual-minilm-int8.onnx"
MOST_TOKENS = {"en": 256, "zh": 128}  # as in sentence-transformers
BATCH_TOKENS = 256  # larger batches measured slower
INPUTS = ["input_ids", "attention_mask", "token_type_ids"]


def load(language: str, cores: int) -> Callable[[list[str]], float]:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read as the library loads
    import onnxruntime

    file = hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx") if language == "en" else _exported()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # a batch to each core is faster than all cores to a batch
    session = onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"])
    tokenizer = Tokenizer.from_file(hf_hub_download(MINILM[language], "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(MOST_TOKENS[language])

    def embed(sentences: list[str]) -> float:
        tokens = [encoding.ids for encoding in tokenizer.encode_batch_fast(sentences)]

        def pooled(batch: Batch) -> np.ndarray:
            ids, mask, types = np.zeros((3, len(batch), len(tokens[batch[0]])), np.int64)
            for row, place in enumerate(batch):
                ids[row, : len(tokens[place])], mask[row, : len(tokens[place])] = tokens[place], 1
            states = session.run(None, dict(zip(INPUTS, (ids, mask, types), strict=True)))[0]
            return (mask / mask.sum(axis=1, keepdims=True)).astype(np.float32)[:, None] @ states

        with ThreadPoolExecutor(cores) as pool:
            list(pool.map(pooled, by_length(list(map(len, tokens)), BATCH_TOKENS)))
        return 1

    return embed


def _exported() -> Path:
    if EXPORTED.exists():
        return EXPORTED
    import torch
    from onnxruntime.quantization import quantize_dynamic
    from transformers import AutoModel

    class States(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.encoder = AutoModel.from_pretrained(MINILM["zh"], attn_implementation="eager")

        def forward(self, *inputs: torch.Tensor) -> torch.Tensor:
            return self.encoder(**dict(zip(INPUTS, inputs, strict=True))).last_hidden_state

    example = torch.tensor([[1, 1, 1], [1, 1, 0]])
    axes = {name: {0: "batch", 1: "tokens"} for name in INPUTS}
    EXPORTED.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=EXPORTED.parent) as scratch:
        whole, small = Path(scratch, "fp32.onnx"), Path(scratch, "int8.onnx")
        torch.onnx.export(States().eval(), (example,) * 3, whole, input_names=INPUTS, dynamic_axes=axes, dynamo=False)
        quantize_dynamic(whole, small)
        return small.rename(EXPORTED)

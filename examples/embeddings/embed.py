"""Sentence embeddings from a Hugging Face model. This runs in the pods."""

import os

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from ray import serve
from starlette.requests import Request
from tokenizers import Tokenizer


@serve.deployment
class Embed:
    def __init__(self) -> None:
        # The download goes to HF_HOME, a volume, so only the first generation waits for it.
        model = os.environ["MODEL"]
        self._tokenizer = Tokenizer.from_file(hf_hub_download(model, "tokenizer.json"))
        self._tokenizer.enable_padding()
        weights = hf_hub_download(model, "onnx/model.onnx")
        self._session = onnxruntime.InferenceSession(weights, providers=[os.environ["EXECUTION_PROVIDER"]])

    async def __call__(self, request: Request) -> dict[str, object]:
        """Answers {"query": TEXT, "choices": [TEXT, ...]} with the choice that is nearest in meaning."""
        asked = await request.json()
        query, *choices = self._embed([asked["query"], *asked["choices"]])
        scores = [float(query @ each) for each in choices]
        return {"nearest": asked["choices"][int(np.argmax(scores))], "scores": scores}

    def _embed(self, texts: list[str]) -> np.ndarray:
        encoded = self._tokenizer.encode_batch(texts)
        ids, mask = np.array([each.ids for each in encoded]), np.array([each.attention_mask for each in encoded])
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        vectors = (self._session.run(None, inputs)[0] * mask[..., None]).sum(axis=1)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


app = Embed.bind()

"""A stand-in for vLLM behind the real `ray.serve.llm`. It runs in the pods, and MODE says how a release misbehaves."""

import asyncio
import json
import os

from huggingface_hub import get_token
from ray.llm._internal.serve.core.engine.protocol import LLMEngine
from ray.serve.llm.openai_api_models import EmbeddingResponse, ErrorResponse

VERSION, MODE = os.environ["VERSION"], os.environ.get("MODE", "")
TOKEN_SECONDS = 1 if MODE == "slow" else 0.1
#: In these modes a stream fails at that token. The package's own request asks for too few to reach the last.
FAILS_AT = {"error": 8, "raise": 8, "late error": 18}.get(MODE)


def refusal():
    return ErrorResponse(error={"message": "not this kind of model", "type": "invalid_request_error", "code": 400})


class Engine(LLMEngine):
    def __init__(self, llm_config):
        self.embeds = llm_config.model_id.startswith("embed")
        if not (get_token() or "").startswith("hf_"):
            raise PermissionError("the model is gated, and there is no token")

    async def chat(self, request, raw_request_info=None):
        if self.embeds:
            yield refusal()
            return
        for number in range(request.max_completion_tokens or request.max_tokens):
            if number == FAILS_AT:
                if MODE == "raise":
                    raise RuntimeError("CUDA error in mid-stream")
                yield f"data: {json.dumps({'error': {'message': 'EngineCore died', 'code': 500}})}\n\n"
                return
            await asyncio.sleep(TOKEN_SECONDS)
            choices = [{"index": 0, "delta": {"content": f"{VERSION} "}}]
            yield f"data: {json.dumps({'id': '1', 'object': 'chat.completion.chunk', 'choices': choices})}\n\n"

    async def embeddings(self, request, raw_request_info=None):
        data, usage = [{"index": 0, "embedding": [0.5]}], {"prompt_tokens": 1, "total_tokens": 1}
        yield EmbeddingResponse(model=request.model, data=data, usage=usage) if self.embeds else refusal()

    async def completions(self, request, raw_request_info=None):
        yield refusal()

    transcriptions = completions

    async def start(self):
        pass

    async def resolve_lora(self, lora_model):
        pass

    async def reset_prefix_cache(self):
        pass

    def routing_stats(self):
        return {}

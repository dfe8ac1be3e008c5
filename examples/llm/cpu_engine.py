"""Runs a small chat model on CPUs behind `ray.serve.llm`, as vLLM's published build needs a GPU. Pods run this."""

import asyncio
import json
import threading
import time
import uuid

from ray.serve.llm.openai_api_models import ChatCompletionResponse, ErrorResponse
from transformers import AutoModelForCausalLM, AutoTokenizer, TextIteratorStreamer

MOST_TOKENS = 500


class Engine:
    def __init__(self, llm_config):
        self._source = llm_config.model_loading_config.model_source

    async def start(self):
        self._tokenizer = AutoTokenizer.from_pretrained(self._source)
        self._model = AutoModelForCausalLM.from_pretrained(self._source, dtype="float32")

    async def chat(self, request, raw_request_info=None):
        prompt = self._tokenizer.apply_chat_template(
            list(request.messages), add_generation_prompt=True, return_dict=True, return_tensors="pt"
        )
        limit = min(request.max_completion_tokens or request.max_tokens or MOST_TOKENS, MOST_TOKENS)
        reply = {"id": f"chat-{uuid.uuid4().hex}", "created": int(time.time()), "model": request.model}
        words = []
        async for word in self._generate(prompt, limit):
            words.append(word)
            if request.stream:
                yield _event(reply, {"delta": {"role": "assistant", "content": word}})
        asked, written = prompt["input_ids"].shape[1], len(self._tokenizer.encode("".join(words)))
        reason = "length" if written >= limit else "stop"
        if request.stream:
            yield _event(reply, {"delta": {}, "finish_reason": reason})
        else:
            choice = {"index": 0, "message": {"role": "assistant", "content": "".join(words)}, "finish_reason": reason}
            usage = {"prompt_tokens": asked, "completion_tokens": written, "total_tokens": asked + written}
            yield ChatCompletionResponse(**reply, choices=[choice], usage=usage)

    async def _generate(self, prompt, limit):
        words = TextIteratorStreamer(self._tokenizer, skip_prompt=True, skip_special_tokens=True, timeout=60)
        options = {**prompt, "streamer": words, "max_new_tokens": limit, "do_sample": False}
        threading.Thread(target=self._model.generate, kwargs=options).start()
        while (word := await asyncio.to_thread(next, words, None)) is not None:
            yield word

    async def completions(self, request, raw_request_info=None):
        yield ErrorResponse(error={"message": "This engine only chats.", "type": "invalid_request_error", "code": 400})

    embeddings = transcriptions = score = completions

    async def check_health(self):
        pass

    async def shutdown(self):
        pass

    def routing_stats(self):
        return {}


def _event(reply, choice):
    return f"data: {json.dumps({**reply, 'object': 'chat.completion.chunk', 'choices': [{'index': 0, **choice}]})}\n\n"

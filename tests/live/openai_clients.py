"""OpenAI clients that stream answers and never retry, until their input closes. They then print what they saw.

openai_clients.py ADDRESS:PORT CLIENTS TOKENS
"""

import json
import select
import sys
import threading
import time

from openai import OpenAI

MOST_SECONDS = 1800
QUESTION = [{"role": "user", "content": "What is the capital of France?"}]


def client(address, tokens, stop, answers, failures):
    api = OpenAI(base_url=f"http://{address}/v1", api_key="none", max_retries=0, timeout=60)
    while True:
        began, words, times = time.monotonic(), [], []
        try:
            for chunk in api.chat.completions.create(model="chat", messages=QUESTION, max_tokens=tokens, stream=True):
                words.append(chunk.choices[0].delta.content or "")
                times.append(time.monotonic() - began)
            rate = (len(times) - 1) / (times[-1] - times[0])
            answers.append({"text": "".join(words), "first": times[0], "rate": rate})
        except Exception as error:
            failures.append(f"{time.strftime('%X')} after {len(words)} tokens: {error!r}")
        if stop.wait(0.3):
            return


if __name__ == "__main__":
    address, count, tokens = sys.argv[1:]
    stop, answers, failures = threading.Event(), [], []
    job = address, int(tokens), stop, answers, failures
    threads = [threading.Thread(target=client, args=job) for _ in range(int(count))]
    for thread in threads:
        thread.start()
    print("started", flush=True)
    select.select([sys.stdin], [], [], MOST_SECONDS)
    stop.set()
    for thread in threads:
        thread.join()
    print(json.dumps({"answers": answers, "failures": failures}))

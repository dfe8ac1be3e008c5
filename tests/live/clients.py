"""Clients that never retry. Runs inside the lab's network until its input closes, then prints what it saw.

clients.py ADDRESS:PORT PATH KEPT_ALIVE_CLIENTS FRESH_CLIENTS PAUSE_SECONDS
"""

import http.client
import json
import select
import sys
import threading
import time
from collections import Counter

MOST_SECONDS = 2400


def client(address, path, pause, kept_alive, stop, replies, failures):
    connection = http.client.HTTPConnection(address, timeout=60)
    while not stop.wait(pause):
        try:
            connection.request("GET", path)
            response = connection.getresponse()
            body = response.read().decode()
            if response.status != 200:
                raise OSError(f"{response.status} {body[:200]}")
            replies.append(body)
        except (OSError, http.client.HTTPException) as error:
            failures.append(f"{time.strftime('%X')} {'kept-alive' if kept_alive else 'fresh'}: {error!r}")
            connection.close()
        if not kept_alive:
            connection.close()


if __name__ == "__main__":
    address, path, kept, fresh, pause = sys.argv[1:]
    stop, replies, failures = threading.Event(), [], []
    kinds = [True] * int(kept) + [False] * int(fresh)
    jobs = [(address, path, float(pause), kind, stop, replies, failures) for kind in kinds]
    threads = [threading.Thread(target=client, args=job) for job in jobs]
    for thread in threads:
        thread.start()
    select.select([sys.stdin], [], [], MOST_SECONDS)
    stop.set()
    for thread in threads:
        thread.join()
    print(json.dumps({"replies": Counter(replies), "failures": failures}))

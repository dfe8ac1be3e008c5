"""`pulumi-raycluster dashboard NAME`: opens Ray's dashboard in a browser, signed in."""

import argparse
import threading
import time
import webbrowser
from http.cookies import SimpleCookie
from secrets import token_urlsafe
from typing import Any

from .target import add_cluster_arguments, connect, note
from .tunnel import check_rights, find_head, tunnel

#: The cookie that Ray's own sign-in sets.
_COOKIE = "ray-authentication-token"


def add_command(commands: Any) -> None:
    parser = commands.add_parser("dashboard", help="forward a local port to Ray's dashboard, and open it signed in")
    add_cluster_arguments(parser)
    parser.add_argument("--port", type=int, default=8265, help="the local port; by default 8265, and 0 for any")
    parser.add_argument("--no-browser", action="store_true", help="only print the link")
    parser.set_defaults(run=run)


class SignIn:
    """A link that gives the token to the first browser that opens it.

    To add the token to every request would let in each user of this machine, and each page that the browser shows.
    """

    def __init__(self, token: str) -> None:
        self.path = f"/sign-in-{token_urlsafe(24)}"
        self._tokens = [token]
        self._using = threading.Lock()

    def answer(self, request: bytes) -> bytes | None:
        if not request.startswith(f"GET {self.path} ".encode()):
            return None
        lines = ["HTTP/1.1 303 See Other", "Location: /", "Content-Length: 0", "Connection: close"]
        with self._using:
            if self._tokens:
                cookie = SimpleCookie({_COOKIE: self._tokens.pop()})
                lines.append(f"{cookie.output()}; Path=/; HttpOnly; SameSite=Strict")
        return "\r\n".join([*lines, "", ""]).encode()


def run(options: argparse.Namespace) -> int:
    api = connect(options)
    check_rights(api)
    head = find_head(api, options)
    token = head.token(api)
    sign_in = SignIn(token)
    # Each connection finds the head anew, so the dashboard follows a rollout.
    with tunnel(api, lambda: find_head(api, options), options.port, sign_in.answer) as address:
        url = f"http://{address}"
        link = url + sign_in.path if token else url
        note(f"The dashboard of {head.cluster} is at {url} until you press Ctrl-C.")
        if token:
            note("This link signs one browser in:")
        print(link, flush=True)
        if not options.no_browser:
            webbrowser.open(link)
        while True:
            time.sleep(3600)

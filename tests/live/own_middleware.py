"""A user's own proxy middleware, which marks every reply. It runs in the pods."""

from starlette.middleware import Middleware


def marking(app):
    async def marked(scope, receive, send):
        async def mark(message):
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", []), (b"x-own", b"yes")]
            await send(message)

        await app(scope, receive, mark)

    return marked


def middlewares():
    return [Middleware(marking)]

"""The checks that a request passes before its body is read."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from http import HTTPStatus
from urllib.parse import urlsplit

from fastapi import Request, Response
from fastapi.responses import JSONResponse

from training.serving.settings import ServerSettings

DOCS_PATH = "/docs"
# Reports have inline styles and figures. Scripts come only from this server's own files.
_CONTENT_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)
# Swagger UI starts from an inline script. Its page has no user text.
_DOCS_CONTENT_POLICY = f"{_CONTENT_POLICY}; script-src 'self' 'unsafe-inline'"


class RequestGuard:
    """A middleware function that rejects foreign and oversized requests, and sets headers."""

    def __init__(self, settings: ServerSettings) -> None:
        self._settings = settings

    async def __call__(
        self, request: Request, call_next: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        """Return the response to ``request``, or its rejection."""
        response = self._find_rejection(request) or await call_next(request)
        is_docs = request.scope["path"] == DOCS_PATH
        response.headers.update(
            {
                "Content-Security-Policy": _DOCS_CONTENT_POLICY if is_docs else _CONTENT_POLICY,
                "X-Content-Type-Options": "nosniff",
                "Cache-Control": "no-store",
            }
        )
        return response

    def _find_rejection(self, request: Request) -> Response | None:
        settings, headers = self._settings, request.headers
        host = headers.get("host", "").lower()
        if not settings.is_allowed_host(_parse_host_name(host)):
            message = "The Host header is not allowed. Add its name with --allowed-host."
            return JSONResponse({"detail": message}, HTTPStatus.BAD_REQUEST)
        origin = headers.get("origin")
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            message = "The Origin header is of another site. Use this server's own page."
            return JSONResponse({"detail": message}, HTTPStatus.FORBIDDEN)
        length = headers.get("content-length", "")
        if length.isdecimal() and int(length) > settings.max_upload_bytes:
            message = (
                f"The upload exceeds {settings.max_upload_mb} MB. Send fewer files at once, or "
                "start the server with a higher --max-upload-mb."
            )
            return JSONResponse({"detail": message}, HTTPStatus.CONTENT_TOO_LARGE)
        return None


def _parse_host_name(host: str) -> str:
    """Return a ``Host`` header without its port, or an empty string if it is malformed."""
    with suppress(ValueError):
        url = urlsplit(f"//{host}")
        if url.netloc == host and url.username is None:
            return url.hostname or ""
    return ""

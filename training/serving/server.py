"""The listening socket and the HTTP server."""

import os
import signal
import socket
import sys
from ipaddress import ip_address

import uvicorn
from fastapi import FastAPI

from sdp.exceptions import InputError
from training.serving.settings import ServerSettings

_MAX_PORT = 65535


def open_listener(settings: ServerSettings) -> socket.socket:
    """Return a listening socket. Connections wait on it until the server runs."""
    if settings.port > _MAX_PORT:
        raise InputError(f"`port` must be at most {_MAX_PORT}, got {settings.port}.")
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "unknown address"
        raise InputError(
            f"Cannot listen on {settings.host}, port {settings.port}: {reason}. "
            "Choose another `port` or `host`."
        ) from error
    # Connections inherit this. Otherwise a response's body would wait for a delayed ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def format_url(listener: socket.socket) -> str:
    """Return the URL of the page, for a browser on this computer."""
    host, port = listener.getsockname()[:2]
    if ip_address(host).is_unspecified:
        host = "localhost"
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def create_server(app: FastAPI) -> uvicorn.Server:
    """Return a server of ``app`` that logs only warnings and errors."""
    config = uvicorn.Config(app, log_config=None, access_log=False, server_header=False, ws="none")
    return uvicorn.Server(config)


def run_until_stopped(server: uvicorn.Server, listener: socket.socket) -> None:
    """Serve until SIGINT or SIGTERM, after which the pending requests still finish."""
    # uvicorn then raises the signal again, and SIGTERM's default action would skip all cleanup.
    previous_handler = signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    try:
        server.run([listener])
    finally:
        signal.signal(signal.SIGTERM, previous_handler)

"""``sdp serve``: identify specimens in a browser, or through an HTTP API."""

from argparse import Namespace
from pathlib import Path

from training.cli.arguments import (
    Subparsers,
    add_command,
    add_device_argument,
    add_file_options,
    make_integer_parser,
)
from training.serving.settings import ServerSettings


def add_parser(subparsers: Subparsers) -> None:
    """Add the command and its arguments."""
    parser = add_command(subparsers, "serve", "identify specimens in a browser or over HTTP")
    parser.add_argument("model", type=Path, metavar="MODEL", help="model file or checkpoint")
    defaults = ServerSettings()
    parser.add_argument(
        "--port",
        type=make_integer_parser(0),
        default=defaults.port,
        metavar="N",
        help="TCP port, or 0 for any free one (default: %(default)s)",
    )
    parser.add_argument("--open", action="store_true", help="open the page in the default browser")
    add_device_argument(parser)
    access = parser.add_argument_group("access")
    access.add_argument(
        "--host",
        default=defaults.host,
        metavar="ADDRESS",
        help="address to listen on (default: %(default)s, which only this computer can reach)",
    )
    access.add_argument(
        "--allowed-host",
        action="append",
        default=[],
        metavar="NAME",
        help="another host name by which clients reach the server; repeat it for several",
    )
    access.add_argument(
        "--max-upload-mb",
        type=make_integer_parser(1),
        default=defaults.max_upload_mb,
        metavar="N",
        help="size limit of a request in megabytes (default: %(default)s)",
    )
    access.add_argument(
        "--max-files",
        type=make_integer_parser(1),
        default=defaults.max_files,
        metavar="N",
        help="limit of the number of files in a request (default: %(default)s)",
    )
    add_file_options(parser, column_roles=("sample", "group", "claimed"))
    parser.set_defaults(handler=run_serve)


def run_serve(arguments: Namespace) -> None:
    """Serve the model until the process is interrupted."""
    import webbrowser

    from sdp.readers.options import ReadOptions
    from training.cli.inputs import get_reading_options, validate_device
    from training.cli.outputs import print_messages
    from training.serving.app import create_app
    from training.serving.server import create_server, format_url, open_listener, run_until_stopped
    from training.serving.service import ModelService

    validate_device(arguments.device)
    settings = ServerSettings(
        host=arguments.host,
        port=arguments.port,
        allowed_hosts=tuple(arguments.allowed_host),
        max_upload_mb=arguments.max_upload_mb,
        max_files=arguments.max_files,
    )
    options = ReadOptions(truth=False, **get_reading_options(arguments))
    service = ModelService(arguments.model, options, device=arguments.device or "auto")
    server = create_server(create_app(service, settings))
    with open_listener(settings) as listener:
        service.warm_up()
        print_messages(*service.model.notes)
        if not settings.is_loopback:
            print("Other computers can reach this server. It has no login and no encryption.")
        url = format_url(listener)
        print(f"Serving {service.model_digest.name} at {url} (Ctrl+C stops it)", flush=True)
        if arguments.open:
            webbrowser.open(url)
        run_until_stopped(server, listener)

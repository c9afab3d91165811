"""Where the server listens, and what it accepts. Only the standard library is imported."""

from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address

_BYTES_PER_MEGABYTE = 2**20


@dataclass(frozen=True, kw_only=True)
class ServerSettings:
    """The address and the limits of a server.

    Args:
        host: The address to listen on.
        port: The TCP port, or 0 for any free one.
        allowed_hosts: Further names that a request's ``Host`` header may have.
        max_upload_mb: The size limit of a request, in megabytes.
        max_files: The limit of the number of files in a request.
    """

    host: str = "127.0.0.1"
    port: int = 8000
    allowed_hosts: tuple[str, ...] = ()
    max_upload_mb: int = 100
    max_files: int = 1000

    @property
    def max_upload_bytes(self) -> int:
        """The size limit of a request, in bytes."""
        return self.max_upload_mb * _BYTES_PER_MEGABYTE

    @property
    def is_loopback(self) -> bool:
        """Whether only this computer can reach ``host``."""
        address = _parse_address(self.host)
        return address.is_loopback if address else self.host.lower() == "localhost"

    def is_allowed_host(self, name: str) -> bool:
        """Return whether a request may be addressed to the host ``name``.

        Any other name may be that of a website whose DNS record points at this server, which would
        let its scripts read the responses. An IP address has no DNS record.
        """
        names = {item.lower() for item in ("localhost", self.host, *self.allowed_hosts)}
        address = _parse_address(name)
        is_own_address = address is not None and (address.is_loopback or not self.is_loopback)
        return name.lower() in names or is_own_address


def _parse_address(text: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(text)
    except ValueError:
        return None

"""Opens the socket at HTTP_HOST and HTTP_PORT."""

import ipaddress
import socket

from consumer.settings import ProcessSettings
from telescope.errors import UserError


def listen(settings: ProcessSettings, beyond_loopback_needs: str | None = None) -> socket.socket:
    """`beyond_loopback_needs` names a setting for lack of which only loopback is allowed."""
    host, port = settings.http_host, settings.http_port
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        address = socket.getaddrinfo(host, port, family, socket.SOCK_STREAM)[0][4]
        if beyond_loopback_needs and not ipaddress.ip_address(address[0]).is_loopback:
            raise UserError(
                f"Other machines could reach {host}. Set {beyond_loopback_needs}, or set"
                " TELESCOPE_HTTP_HOST=127.0.0.1."
            )
        listener = socket.create_server(address, family=family)
    except OSError as error:
        raise UserError(
            f"Cannot listen on {host}:{port}: {error.strerror}."
            " Change TELESCOPE_HTTP_HOST or TELESCOPE_HTTP_PORT; port 0 picks a free one."
        ) from None
    # asyncio sets this only on sockets of its own making. Without it, a reply waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener

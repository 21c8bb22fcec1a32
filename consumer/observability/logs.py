"""One JSON object a line, on standard error."""

import logging
import sys

import structlog

from consumer.observability.log_writer import LogWriter


def configure_logs(level: str) -> None:
    stamps: list[structlog.typing.Processor] = [
        structlog.stdlib.add_log_level,
        structlog.processors.TimeStamper("iso"),
    ]
    structlog.configure(
        processors=[*stamps, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
        wrapper_class=structlog.make_filtering_bound_logger(level),
    )
    # A host that has replaced `sys.stderr` gets the lines there.
    handler = LogWriter(2) if sys.stderr is sys.__stderr__ else logging.StreamHandler()
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            foreign_pre_chain=[*stamps, structlog.stdlib.add_logger_name],
            processors=[
                structlog.stdlib.ProcessorFormatter.remove_processors_meta,
                structlog.processors.format_exc_info,
                structlog.processors.JSONRenderer(),
            ],
        )
    )
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    logging.getLogger("consumer").setLevel(logging.DEBUG)
    # The client logs every failed attempt, and at its own debug level passwords and posts too.
    client = logging.getLogger("kafka")
    client.setLevel(logging.INFO if level == "debug" else logging.WARNING)
    client.propagate = level == "debug"

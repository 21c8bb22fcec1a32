"""Says what a Kafka client's error means for the operator, and whether to try again."""

import logging
import ssl
from collections.abc import Iterator
from contextlib import contextmanager

from kafka import errors

from consumer.settings import ServiceSettings
from telescope.errors import UserError

_ADVICE: dict[type[Exception], str] = {
    errors.SaslAuthenticationFailedError: (
        "Check TELESCOPE_KAFKA__SASL_PLAIN_USERNAME and TELESCOPE_KAFKA__SASL_PLAIN_PASSWORD."
    ),
    errors.UnsupportedSaslMechanismError: (
        "Set TELESCOPE_KAFKA__SASL_MECHANISM to one that the broker has enabled."
    ),
    errors.IllegalSaslStateError: "Check TELESCOPE_KAFKA__SECURITY_PROTOCOL.",
    errors.AuthorizationError: "Grant this login the rights listed in docs/operations.md.",
    errors.InvalidRecordError: (
        "A compacted topic takes only records with a key: give posts keys, or do not compact it."
    ),
    errors.InvalidTimestampError: "Set this machine's clock.",
    errors.InvalidTopicError: "Check the names of the topics.",
    errors.MessageSizeTooLargeError: (
        "Set TELESCOPE_KAFKA__MAX_REQUEST_SIZE to the topic's max.message.bytes."
    ),
    errors.CorruptRecordError: "Repair the partition, or move the group's offset past the record.",
    errors.FencedInstanceIdError: "Give each instance its own TELESCOPE_KAFKA__GROUP_INSTANCE_ID.",
    errors.InconsistentGroupProtocolError: "Set TELESCOPE_GROUP_ID to a group of its own.",
    errors.GroupMaxSizeReachedError: "Run fewer instances.",
    errors.InvalidSessionTimeoutError: "Change TELESCOPE_KAFKA__SESSION_TIMEOUT_MS.",
    errors.InvalidTransactionTimeoutError: "Lower TELESCOPE_KAFKA__TRANSACTION_TIMEOUT_MS.",
    errors.KafkaConfigurationError: "Change the TELESCOPE_KAFKA__ option that it names.",
    errors.IncompatibleBrokerVersion: "Check the port, and TELESCOPE_KAFKA__API_VERSION.",
    errors.UnsupportedVersionError: "Check TELESCOPE_KAFKA__API_VERSION.",
}


class _LastConnectionError(logging.Handler):
    """The client reports a denied login or a bad certificate only to its log, then times out."""

    error: Exception | None = None

    def emit(self, record: logging.LogRecord) -> None:
        for argument in record.args or ():
            # The last attempt is often cut short by the deadline, which says nothing new.
            if isinstance(argument, Exception) and not _is_timeout(argument):
                self.error = self.error if lasting(self.error) else argument


def _is_timeout(error: Exception) -> bool:
    return isinstance(error, errors.KafkaTimeoutError) or "timed out" in str(error).lower()


_last_connection = _LastConnectionError(logging.WARNING)


def forget_connection_errors() -> None:
    """So that an old failure is not given as the cause of the next."""
    _last_connection.error = None


def lasting(error: Exception | None) -> UserError | None:
    """The one line for an error that trying again will not cure; None for any other."""
    for kind, advice in _ADVICE.items():
        if isinstance(error, kind):
            denied = kind is errors.SaslAuthenticationFailedError
            cause = "Kafka denied the login" if denied else "Kafka refused"
            return UserError(f"{cause}: {str(error).rstrip('.')}. {advice}")
    return None


def unreachable(settings: ServiceSettings) -> UserError:
    """The one line for a broker that did not answer in time."""
    cause, servers = _last_connection.error, ",".join(settings.bootstrap_servers)
    if refusal := lasting(cause):
        return refusal
    # The client drops a denial that it reads together with the end of the connection.
    if "sasl_mechanism" in settings.kafka and "socket disconnected" in str(cause):
        return UserError(
            f"Kafka at {servers} hung up, so it probably denied the login."
            f" {_ADVICE[errors.SaslAuthenticationFailedError]}"
            " If they are right, check TELESCOPE_KAFKA__SECURITY_PROTOCOL."
        )
    if isinstance(cause, ssl.SSLError) or "SSL" in str(cause):
        advice = "Check TELESCOPE_KAFKA__SSL_CAFILE and TELESCOPE_KAFKA__SSL_CERTFILE."
    else:
        advice = "Check TELESCOPE_BOOTSTRAP_SERVERS and TELESCOPE_KAFKA__SECURITY_PROTOCOL."
    return UserError(f"Cannot reach Kafka at {servers} ({cause or 'no answer'}). {advice}")


@contextmanager
def explained(settings: ServiceSettings) -> Iterator[None]:
    """For work that is not tried again: any error of the client becomes one line."""
    forget_connection_errors()
    logging.getLogger("kafka.net").addHandler(_last_connection)
    try:
        yield
    except errors.RetriableError:
        raise unreachable(settings) from None
    except errors.KafkaError as error:
        raise lasting(error) or UserError(f"Kafka failed: {error}. Try again.") from None

"""Says what a Kafka client's error means for the operator, and whether to try again."""

import logging
import ssl
from collections.abc import Iterator
from contextlib import contextmanager

from kafka import errors

from consumer.settings import KafkaSettings, strict_certificate_advice
from telescope.errors import UserError

_ADVICE: dict[type[Exception], str] = {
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
_LOGIN_ADVICE = {
    "OAUTHBEARER": "Check the TELESCOPE_KAFKA__SASL_OAUTHBEARER_ options.",
    "AWS_MSK_IAM": "Check the AWS credentials, their IAM policy, and AWS_DEFAULT_REGION.",
    "GSSAPI": "Check the Kerberos ticket, and TELESCOPE_KAFKA__SASL_KERBEROS_SERVICE_NAME.",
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


def lasting(error: Exception | None, settings: KafkaSettings | None = None) -> UserError | None:
    """The one line for an error that trying again will not cure; None for any other."""
    if isinstance(error, errors.SaslAuthenticationFailedError):
        return UserError(f"Kafka denied the login: {str(error).rstrip('.')}. {_login(settings)}")
    for kind, advice in _ADVICE.items():
        if isinstance(error, kind):
            return UserError(f"Kafka refused: {str(error).rstrip('.')}. {advice}")
    return None


def _login(settings: KafkaSettings | None) -> str:
    mechanism = settings.kafka.get("sasl_mechanism") if settings else None
    return _LOGIN_ADVICE.get(
        mechanism.get_secret_value() if mechanism else "",
        "Check TELESCOPE_KAFKA__SASL_PLAIN_USERNAME and TELESCOPE_KAFKA__SASL_PLAIN_PASSWORD.",
    )


def unreachable(settings: KafkaSettings) -> UserError:
    """The one line for a broker that did not answer in time."""
    cause, servers = _last_connection.error, ",".join(settings.bootstrap_servers)
    if refusal := lasting(cause, settings):
        return refusal
    logs_in = "sasl_mechanism" in settings.kafka
    # The client drops a denial that it reads together with the end of the connection.
    if logs_in and "socket disconnected" in str(cause):
        return UserError(
            f"Kafka at {servers} hung up, so it probably denied the login. {_login(settings)}"
            " If they are right, check TELESCOPE_KAFKA__SECURITY_PROTOCOL."
        )
    if isinstance(cause, ssl.SSLError) or "SSL" in str(cause):
        advice = strict_certificate_advice(cause) or (
            "Check TELESCOPE_KAFKA__SSL_CAFILE and TELESCOPE_KAFKA__SSL_CERTFILE."
        )
    elif logs_in and _comes_from_login(cause):
        advice = _login(settings)
    else:
        advice = "Check TELESCOPE_BOOTSTRAP_SERVERS and TELESCOPE_KAFKA__SECURITY_PROTOCOL."
    return UserError(f"Cannot reach Kafka at {servers} ({cause or 'no answer'}). {advice}")


def _comes_from_login(cause: Exception | None) -> bool:
    """The client passes on what the libraries for AWS and Kerberos raise, as it is."""
    from_network = isinstance(cause, errors.KafkaError | OSError | None)
    return not from_network or "token endpoint" in str(cause)


@contextmanager
def explained(settings: KafkaSettings) -> Iterator[None]:
    """For work that is not tried again: any error of the client becomes one line."""
    forget_connection_errors()
    logging.getLogger("kafka.net").addHandler(_last_connection)
    try:
        yield
    except errors.RetriableError:
        raise unreachable(settings) from None
    except errors.KafkaError as error:
        refusal = lasting(error, settings)
        raise refusal or UserError(f"Kafka failed: {error}. Try again.") from None

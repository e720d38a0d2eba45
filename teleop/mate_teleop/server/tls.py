"""The server's certificate: the user's, or one that is made and kept, so that a headset has to accept it only once."""

import contextlib
import hashlib
import ipaddress
import os
import ssl
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from mate_envs.base.cache import cache_folder
from mate_envs.base.errors import InputError, SetupError

_VALID, _RENEWED_BEFORE = timedelta(days=365), timedelta(days=7)


def _self_signed(host: str) -> bytes:
    """The certificate and its key, as PEM."""
    try:
        name: x509.GeneralName = x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        name = x509.DNSName(host.encode("idna").decode())
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "MATE teleoperation")])
    draft = x509.CertificateBuilder(
        subject,
        subject,
        key.public_key(),
        x509.random_serial_number(),
        now - timedelta(days=1),
        now + _VALID,
    )
    certificate = draft.add_extension(x509.SubjectAlternativeName([name]), critical=False).sign(
        key, hashes.SHA256()
    )
    pem = serialization.Encoding.PEM
    return certificate.public_bytes(pem) + key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )


def _own_certificate(host: str) -> Path:
    path = cache_folder() / f"teleop-{hashlib.sha256(host.encode()).hexdigest()[:16]}.pem"
    with contextlib.suppress(OSError, ValueError):
        if (
            x509.load_pem_x509_certificate(path.read_bytes()).not_valid_after_utc
            > datetime.now(UTC) + _RENEWED_BEFORE
        ):
            return path
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        handle, partial = tempfile.mkstemp(dir=path.parent)  # which only its owner can read
        with os.fdopen(handle, "wb") as file:
            file.write(_self_signed(host))
        return Path(partial).replace(path)
    except OSError as error:
        raise SetupError(
            f"Cannot keep a certificate in {path.parent}: {error.strerror}. Set MATE_CACHE, or give --cert."
        ) from None


def server_context(host: str, cert: Path | None, key: Path | None) -> tuple[ssl.SSLContext, str]:
    """With the certificate's SHA-256, as browsers show it."""
    cert, context = (
        cert or _own_certificate(host),
        ssl.create_default_context(ssl.Purpose.CLIENT_AUTH),
    )
    context.num_tickets = (
        0  # a client that reads a session ticket in one thread while another writes can hang
    )
    try:
        context.load_cert_chain(cert, key, password=lambda: b"")
        return context, x509.load_pem_x509_certificate(cert.read_bytes()).fingerprint(
            hashes.SHA256()
        ).hex()
    except (OSError, ValueError) as error:
        raise InputError(
            f"{cert} and {key or 'its own key'} must be a PEM certificate and its unencrypted key: {error}"
        ) from None

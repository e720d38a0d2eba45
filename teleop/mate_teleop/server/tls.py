"""The server's certificate: the user's, or a self-signed one.

A self-signed certificate is kept in the cache folder, so that a headset has to accept it only once.
"""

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

_VALID_FOR = timedelta(days=365)
_RENEW_BEFORE = timedelta(days=7)


def _self_signed(host: str) -> bytes:
    """A new certificate and its key, as PEM."""
    try:
        name: x509.GeneralName = x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        name = x509.DNSName(host.encode("idna").decode())
    key = ec.generate_private_key(ec.SECP256R1())
    now = datetime.now(UTC)
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "MATE teleoperation")])
    builder = x509.CertificateBuilder(
        issuer_name=subject,
        subject_name=subject,
        public_key=key.public_key(),
        serial_number=x509.random_serial_number(),
        not_valid_before=now - timedelta(days=1),
        not_valid_after=now + _VALID_FOR,
    )
    builder = builder.add_extension(x509.SubjectAlternativeName([name]), critical=False)
    certificate = builder.sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    key_pem = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return certificate.public_bytes(pem) + key_pem


def _is_usable(path: Path) -> bool:
    try:
        certificate = x509.load_pem_x509_certificate(path.read_bytes())
    except (OSError, ValueError):
        return False
    return certificate.not_valid_after_utc > datetime.now(UTC) + _RENEW_BEFORE


def _cached_certificate(host: str) -> Path:
    host_hash = hashlib.sha256(host.encode()).hexdigest()[:16]
    path = cache_folder() / f"teleop-{host_hash}.pem"
    if _is_usable(path):
        return path
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        handle, partial = tempfile.mkstemp(dir=path.parent)  # only its owner can read this file
        with os.fdopen(handle, "wb") as file:
            file.write(_self_signed(host))
        return Path(partial).replace(path)
    except OSError as error:
        raise SetupError(
            f"Cannot keep a certificate in {path.parent}: {error.strerror}. "
            "Set MATE_CACHE, or give --cert."
        ) from None


def server_context(host: str, cert: Path | None, key: Path | None) -> tuple[ssl.SSLContext, str]:
    """Set up TLS.

    Args:
        host: The name or address that a self-signed certificate is made for.
        cert: A PEM certificate, or None for a self-signed one.
        key: Its unencrypted key, or None if that is in the same file.

    Returns:
        The context, and the certificate's SHA-256 fingerprint as browsers show it.
    """
    cert = cert or _cached_certificate(host)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    # A client that reads a session ticket in one thread while another thread writes can hang.
    context.num_tickets = 0
    try:
        context.load_cert_chain(cert, key, password=lambda: b"")  # never prompt for a password
        certificate = x509.load_pem_x509_certificate(cert.read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(
            f"{cert} and {key or 'its own key'} must be a PEM certificate "
            f"and its unencrypted key: {error}"
        ) from None
    return context, certificate.fingerprint(hashes.SHA256()).hex()

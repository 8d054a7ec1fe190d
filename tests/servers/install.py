"""Fetches servers once, into a cache outside the checkout."""

import asyncio
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import platformdirs
from filelock import FileLock

IS_ROOT = os.geteuid() == 0
# Root runs the servers as another user, who cannot look inside root's home.
CACHE = (platformdirs.site_cache_path if IS_ROOT else platformdirs.user_cache_path)(
    "askalike-test-servers"
)
JAVA = "openjdk=21"
_MAVEN_COPY = "org.apache.maven.plugins:maven-dependency-plugin:2.8:copy"


def cached(name, build):
    """The folder that `build(folder)` fills. It is built once, however many processes ask."""
    folder, finished = CACHE / name, CACHE / f"{name}.finished"
    umask = os.umask(0o022)
    try:
        CACHE.mkdir(parents=True, exist_ok=True)
        with FileLock(CACHE / f"{name}.lock"):
            if not finished.exists():
                shutil.rmtree(folder, ignore_errors=True)
                build(folder)
                finished.touch()
    finally:
        os.umask(umask)
    return folder


def conda_environment(*packages):
    async def install(folder):
        import rattler

        machine = rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], packages, virtual_packages=machine)
        await rattler.install(records, folder, cache_dir=CACHE / "packages", show_progress=False)

    name = "+".join(packages).replace("=", "-")
    return cached(name, lambda folder: asyncio.run(install(folder)))


def java_home():
    return conda_environment(JAVA) / "lib" / "jvm"


def unpack_from_maven(coordinates, destination):
    """Unpack the zip that Maven knows as `group:artifact:version`."""
    maven = conda_environment(JAVA, "maven") / "bin" / "mvn"
    options = ["-B", "-q", f"-Dmaven.repo.local={CACHE / 'maven'}", "-DoutputDirectory=."]
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run(
            [maven, *options, _MAVEN_COPY, f"-Dartifact={coordinates}:zip"],
            cwd=scratch,
            env=os.environ | {"JAVA_HOME": str(java_home())} | _trusted_authorities(Path(scratch)),
            check=True,
        )
        (archive,) = Path(scratch).glob("*.zip")
        shutil.unpack_archive(archive, destination)


def _trusted_authorities(folder):
    """Java ignores SSL_CERT_FILE, which is how a network with its own CA tells other tools."""
    if not (bundle := os.environ.get("SSL_CERT_FILE")):
        return {}
    from cryptography import x509
    from cryptography.hazmat.primitives.serialization import NoEncryption, pkcs12

    certificates = x509.load_pem_x509_certificates(Path(bundle).read_bytes())
    named = [pkcs12.PKCS12Certificate(each, b"%d" % n) for n, each in enumerate(certificates)]
    store = folder / "authorities.p12"
    store.write_bytes(pkcs12.serialize_java_truststore(named, NoEncryption()))
    return {"MAVEN_OPTS": f"{os.environ.get('MAVEN_OPTS', '')} -Djavax.net.ssl.trustStore={store}"}

"""A private S3 server: SeaweedFS."""

import os
import socket
import subprocess
import time
from pathlib import Path
from typing import Self

import pyarrow.fs

from harness import environment
from harness.mysql_server import free_port

ACCESS_KEY = "forage"
SECRET_KEY = "s3/cret+key"


class S3Server:
    """It has one bucket. Give `env` to clients, so that they look for no keys elsewhere."""

    bucket = "lake"

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.port = free_port()
        self.env = {
            "AWS_ACCESS_KEY_ID": ACCESS_KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        ports = [
            "master.port",
            "volume.port",
            "filer.port",
            "master.port.grpc",
            "volume.port.grpc",
            "filer.port.grpc",
            "s3.port.grpc",
        ]
        self._command = [
            str(environment("seaweedfs") / "bin/weed"),
            *(
                "server",
                f"-dir={folder}",
                "-ip=127.0.0.1",
                "-ip.bind=127.0.0.1",
                "-s3",
                f"-s3.port={self.port}",
            ),
            *(
                "-s3.port.iceberg=0",
                "-master.volumeSizeLimitMB=1024",
                "-volume.max=50",
                "-master.telemetry=false",
            ),
            *(f"-{name}={free_port()}" for name in ports),
        ]

    def url(self, prefix: str = "", port: int | None = None) -> str:
        return f"s3://{self.bucket}/{prefix}?endpoint=http://127.0.0.1:{port or self.port}"

    def client(self) -> pyarrow.fs.S3FileSystem:
        os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
        return pyarrow.fs.S3FileSystem(
            access_key=ACCESS_KEY,
            secret_key=SECRET_KEY,
            region="us-east-1",
            endpoint_override=f"http://127.0.0.1:{self.port}",
            allow_bucket_creation=True,
        )

    def iceberg_properties(self) -> dict[str, str]:
        os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
        return {
            "s3.endpoint": f"http://127.0.0.1:{self.port}",
            "s3.access-key-id": ACCESS_KEY,
            "s3.secret-access-key": SECRET_KEY,
            "s3.region": "us-east-1",
        }

    def start(self) -> None:
        """Also after kill(): on the same port, with the same data."""
        with (self.folder / "server.log").open("ab") as log:
            self.process = subprocess.Popen(
                self._command, env=os.environ | self.env, cwd=self.folder, stdout=log, stderr=log
            )
        while self.process.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    self.client().create_dir(self.bucket)
                    return
            time.sleep(0.1)
        raise RuntimeError(f"SeaweedFS did not start: see {self.folder}/server.log")

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

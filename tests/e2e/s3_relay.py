"""Stands before SeaweedFS with the rules of a cloud's object store, and records each request."""

import email.utils
import hashlib
import hmac
import http.client
import json
import re
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

from harness.s3 import ACCESS_KEY, SECRET_KEY

ENCRYPTION = "x-amz-server-side-encryption"
KMS_KEY = ENCRYPTION + "-aws-kms-key-id"
CUSTOMER_KEY = ENCRYPTION + "-customer-key"
SOURCE_KEY = CUSTOMER_KEY.replace("x-amz-", "x-amz-copy-source-")
# SeaweedFS has no KMS by default and garbles SSE-C's copies, so the relay plays those two.
REMEMBERED = (ENCRYPTION, KMS_KEY, ENCRYPTION + "-context", "x-amz-storage-class")
REMEMBERED += (CUSTOMER_KEY, ENCRYPTION + "-customer-algorithm")
AUTHORIZATION = re.compile(r"Credential=(.*?)/(.*?), ?SignedHeaders=(.*?), ?Signature=(.*)")


def signature(method, path, query, headers, names, scope, secret, body=b""):
    """AWS's signature, version 4."""
    canonical = [
        *(method, path, urlencode(sorted(query.items()), quote_via=quote)),
        *(f"{name}:{' '.join(headers[name].split())}" for name in names),
        *("", ";".join(names)),
        headers.get("x-amz-content-sha256", hashlib.sha256(body).hexdigest()),
    ]
    digest = hashlib.sha256("\n".join(canonical).encode()).hexdigest()
    key = ("AWS4" + secret).encode()
    text = f"AWS4-HMAC-SHA256\n{headers['x-amz-date']}\n{scope}\n{digest}"
    for part in [*scope.split("/"), text]:
        key = hmac.digest(key, part.encode(), "sha256")
    return key.hex()


def without_chunks(body):
    """The payload of an aws-chunked body."""
    payload = b""
    while size := int(re.match(rb"\w+", body)[0], 16):
        start = body.index(b"\r\n") + 2
        payload, body = payload + body[start : start + size], body[start + size + 2 :]
    return payload


@dataclass
class Request:
    method: str
    path: str  # With the bucket, however it was addressed.
    query: dict
    headers: dict
    size: int
    is_virtual_host: bool
    access_key: str = ""
    region: str = ""

    @property
    def kind(self):
        is_copy = "x-amz-copy-source" in self.headers
        if "partNumber" in self.query:
            return "copy part" if is_copy else "part"
        if self.method == "POST":
            return "begin" if "uploads" in self.query else "complete"
        if self.method == "GET" and "prefix" in self.query:
            return "list"
        return "copy" if is_copy else self.method.lower()


class RefusalError(Exception):
    def __init__(self, status, code, **headers):
        body = f"<Error><Code>{code}</Code><Message>refused</Message></Error>"
        self.reply = (status, headers, body.encode())


class S3Relay(ThreadingHTTPServer):
    """Also a proxy, a container's source of keys (/keys) and STS. Set its rules at any time."""

    daemon_threads = True
    host = "store.localhost"

    def __init__(self, server):
        super().__init__(("127.0.0.1", 0), Handler)
        self.target = server
        self.port = self.server_address[1]
        self.requests = []
        self.keys = {ACCESS_KEY: (SECRET_KEY, None)}  # The secret and the token.
        self.region = None
        self.path_style_error = None
        self.has_virtual_hosts = True
        self.clock_minutes_ahead = 0
        self.ignored = ()  # Starts of the names of headers and of query parameters.
        self.plays_encryption = True
        self.page_size = None
        self.claimed_sizes = {}
        self.remembered = {}
        self.lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def handle_error(self, *_):
        """A client that closes its connections at exit is no error."""

    def close(self):
        self.shutdown()
        self.server_close()

    def sent(self, kind):
        return [request for request in self.requests if request.kind == kind]

    def new_keys(self):
        with self.lock:
            number = len(self.keys)
            self.keys[f"key{number}"] = (f"secret{number}", f"token{number}")
        return f"key{number}", *self.keys[f"key{number}"]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def answer(self):
        try:
            status, headers, body = self.reply()
        except RefusalError as refusal:
            status, headers, body = refusal.reply
        self.send_response_only(status)
        now = time.time() + 60 * self.server.clock_minutes_ahead
        headers["date"] = email.utils.formatdate(now, usegmt=True)
        headers.pop("transfer-encoding", None)
        if self.command != "HEAD" or "content-length" not in headers:
            headers["content-length"] = len(body)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = answer  # noqa: N815

    def reply(self):
        relay, url = self.server, urlsplit(self.path)
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = self.rfile.read(int(headers.get("content-length", 0)))
        if url.path == "/keys":
            names = ("AccessKeyId", "SecretAccessKey", "Token")
            keys = dict(zip(names, relay.new_keys(), strict=True))
            # They are about to expire, so the AWS library asks for new ones at each use.
            keys["Expiration"] = time.strftime("%FT%TZ", time.gmtime(time.time() + 4))
            return 200, {}, json.dumps(keys).encode()
        bucket, is_virtual, _ = headers["host"].partition("." + relay.host)
        path = f"/{bucket}{url.path}" if is_virtual and relay.has_virtual_hosts else url.path
        query = dict(parse_qsl(url.query, keep_blank_values=True))
        request = Request(self.command, path, query, headers, len(body), bool(is_virtual))
        relay.requests.append(request)
        self.check(request, url.path)
        if query.get("Action") == "AssumeRole":
            xml = """<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>{}</AccessKeyId>
                <SecretAccessKey>{}</SecretAccessKey><SessionToken>{}</SessionToken>
                </Credentials></AssumeRoleResult></AssumeRoleResponse>"""
            return 200, {}, xml.format(*relay.new_keys()).encode()
        if headers.get("x-amz-content-sha256", "").startswith("STREAMING"):
            body = without_chunks(body)
        return self.store(request, body)

    def check(self, request, signed_path):
        relay, headers = self.server, request.headers
        if relay.path_style_error and not request.is_virtual_host:
            raise RefusalError(403, relay.path_style_error)
        if "authorization" not in headers:
            raise RefusalError(403, "AccessDenied")
        request.access_key, scope, names, given = AUTHORIZATION.search(
            headers["authorization"]
        ).groups()
        request.region = scope.split("/")[1]
        if relay.region not in (None, request.region):
            raise RefusalError(301, "PermanentRedirect", **{"x-amz-bucket-region": relay.region})
        if abs(relay.clock_minutes_ahead) > 15:
            raise RefusalError(403, "RequestTimeTooSkewed")
        if request.access_key not in relay.keys:
            raise RefusalError(403, "InvalidAccessKeyId")
        secret, token = relay.keys[request.access_key]
        names = names.split(";")
        expected = signature(
            self.command, signed_path, request.query, headers, names, scope, secret
        )
        if given != expected or any(n.startswith("x-amz-") and n not in names for n in headers):
            raise RefusalError(403, "SignatureDoesNotMatch")
        if headers.get("x-amz-security-token") != token:
            raise RefusalError(400, "InvalidToken")

    def store(self, request, body):
        relay = self.server
        headers, query = (
            {name: value for name, value in given.items() if not name.startswith(relay.ignored)}
            for given in (request.headers, request.query)
        )
        if relay.page_size and request.kind == "list":
            query["max-keys"] = relay.page_size
        if request.kind == "copy part" and relay.claimed_sizes:
            # The whole source becomes the first part, as it is smaller than was claimed.
            if query["partNumber"] != "1":
                return 200, {}, b"<CopyPartResult><ETag>claimed</ETag></CopyPartResult>"
            del headers["x-amz-copy-source-range"]
        if request.kind == "get" and relay.claimed_sizes:
            del headers["range"]
        # S3A sends this, and SeaweedFS gets it wrong for an object that came in parts.
        headers.pop("x-amz-copy-source-if-match", None)
        if request.kind == "complete":
            body = re.sub(rb"<Part><PartNumber>\d+</PartNumber><ETag>claimed.*?</Part>", b"", body)
            headers.pop("content-md5", None)
        if relay.plays_encryption:
            headers = self.play_encryption(request, headers)
        status, reply, body = self.forward(request, query, headers, body)
        if request.kind == "delete":
            relay.remembered.pop(request.path, None)
        if status < 300:
            reply |= relay.remembered.get(request.path, {})
        if status == 200 and request.kind == "head" and request.path in relay.claimed_sizes:
            reply["content-length"] = relay.claimed_sizes[request.path]
        return status, reply, body

    def play_encryption(self, request, headers):
        """Returns the headers that are left for SeaweedFS."""
        remembered = self.server.remembered
        uses = [("/" + headers.get("x-amz-copy-source", "").lstrip("/"), SOURCE_KEY)]
        if request.kind in ("head", "get", "part", "copy part"):
            uses.append((request.path, CUSTOMER_KEY))
        for path, key in uses:
            if path in remembered and remembered[path].get(CUSTOMER_KEY) != headers.get(key):
                raise RefusalError(400, "InvalidRequest")
        if request.kind in ("put", "copy", "begin"):
            remembered[request.path] = {n: headers[n] for n in REMEMBERED if n in headers}
        if headers.get(ENCRYPTION) == "AES256":
            return headers
        return {name: value for name, value in headers.items() if "encryption" not in name}

    def forward(self, request, query, given, body):
        passed = ("x-amz-server", "x-amz-copy", "range", "content-md5", "content-type")
        now = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
        headers = {name: value for name, value in given.items() if name.startswith(passed)} | {
            "host": f"127.0.0.1:{self.server.target.port}",
            "x-amz-date": now,
            "x-amz-content-sha256": "UNSIGNED-PAYLOAD",
        }
        scope, names = now[:8] + "/us-east-1/s3/aws4_request", sorted(headers)
        signed = signature(self.command, request.path, query, headers, names, scope, SECRET_KEY)
        headers["authorization"] = (
            f"AWS4-HMAC-SHA256 Credential={ACCESS_KEY}/{scope}, "
            f"SignedHeaders={';'.join(names)}, Signature={signed}"
        )
        connection = http.client.HTTPConnection(headers["host"])
        try:
            target = f"{request.path}?{urlencode(query, quote_via=quote)}"
            connection.request(self.command, target, body, headers)
            reply = connection.getresponse()
            return reply.status, {k.lower(): v for k, v in reply.getheaders()}, reply.read()
        finally:
            connection.close()

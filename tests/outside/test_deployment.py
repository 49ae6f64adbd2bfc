"""A real nginx with the manual's own configuration, and the compose file."""

import contextlib
import http.client
import re
import subprocess
import urllib.parse

import pytest
import yaml
from conftest import find_program
from manual import GUIDES, blocks
from private_ca import PrivateCA
from server import BINARY, OWNER, PASSWORD, ROOT, eventually, free_port, listens

[BLOCK] = [it.text for it in blocks(GUIDES / "production.md") if it.language == "nginx"]
AROUND = """
    daemon off; master_process off; pid nginx.pid; error_log stderr; events {{}}
    http {{
        access_log access.log; client_body_temp_path .; proxy_temp_path .;
        fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
        server {{
            listen 127.0.0.1:{port} ssl; ssl_certificate {pem}; ssl_certificate_key {key};
            {block}
        }}
    }}
"""


@contextlib.contextmanager
def nginx(block, port, ca, directory):
    """Serves a `location` block over TLS."""
    pem, key = ca.issue("IP:127.0.0.1")
    file = directory / "nginx.conf"
    file.write_text(AROUND.format(port=port, pem=pem, key=key, block=block))
    program = find_program("/usr/sbin/nginx", "nginx")
    with subprocess.Popen([program, "-p", directory, "-c", file, "-e", "stderr"]) as process:
        try:
            eventually("nginx listens", lambda: process.poll() is not None or listens(port))
            assert process.poll() is None
            yield
        finally:
            process.kill()


class Site:
    """askfirst behind nginx, under a path and over TLS."""

    def __init__(self, make_server, directory):
        self.directory, self.port = directory, free_port()
        self.ca = PrivateCA(directory / "ca")
        self.url = f"https://127.0.0.1:{self.port}/approve"
        env = {"ASKFIRST_PUBLIC_URL": self.url, "ASKFIRST_MAX_SIGN_IN_ATTEMPTS": "1"}
        self.server = make_server(env=env).start().with_owner()

    def nginx(self, block=BLOCK):
        assert "http://127.0.0.1:8080" in block
        block = block.replace("http://127.0.0.1:8080", self.server.url)
        return nginx(block, self.port, self.ca, self.directory)

    def send(self, method, path, body=None, headers=None, source="127.0.0.1"):
        tls, source = self.ca.client_context(), (source, 0)
        connection = http.client.HTTPSConnection(
            "127.0.0.1", self.port, timeout=60, source_address=source, context=tls
        )
        connection.request(method, f"/approve{path}", body, headers or {})
        return connection.getresponse()

    def sign_in(self, source, email, password, claims="192.0.2.1"):
        """The status of signing in from `source`, with an X-Forwarded-For of the client's own."""
        page = self.send("GET", "/login")
        csrf = re.search(r'name="csrf" value="(.*?)"', page.read().decode())[1]
        headers = {
            "Cookie": page.headers["set-cookie"].split(";")[0],
            "Content-Type": "application/x-www-form-urlencoded",
            "X-Forwarded-For": claims,
        }
        form = urllib.parse.urlencode({"csrf": csrf, "email": email, "password": password})
        return self.send("POST", "/login", form, headers, source).status

    def doctor(self, **env):
        env = self.server.env | {"HOME": str(self.directory)} | env
        return subprocess.run(
            [BINARY, "doctor"],
            env=env,
            cwd=self.directory,
            capture_output=True,
            text=True,
            check=False,
        )


@pytest.fixture
def site(make_server, tmp_path):
    return Site(make_server, tmp_path)


def test_one_clients_failed_sign_ins_lock_out_no_other(site):
    with site.nginx():
        tried = [
            site.sign_in("127.0.0.2", f"{n}@example.org", "wrong", claims=f"192.0.2.{n}")
            for n in range(7)
        ]
        assert tried[0] != 429 and tried[-1] == 429
        assert site.sign_in("127.0.0.3", OWNER, PASSWORD) == 303


def test_a_large_call_and_the_event_stream_get_through_and_no_link_is_logged(site):
    agent = site.server.agent()
    with site.nginx():
        stream = site.send(
            "GET", "/v1/events", None, {"Authorization": f"Bearer {site.server.token}"}
        )
        call = '{"kind": "tool", "tool": "save", "wait": 0, "args": {"text": "%s"}}'
        key = {"Authorization": f"Bearer {agent.key}"}
        assert site.send("POST", "/v1/asks", call % ("x" * 3_000_000), key).status == 200
        ask = site.server.next_ask()
        assert any(ask["id"].encode() in line for line in stream)
        assert site.send("GET", ask["url"].removeprefix(site.url)).status < 400
    assert (site.directory / "access.log").read_text() == ""


def test_doctor_finds_a_missing_header_or_root(site):
    with site.nginx():
        untrusted = site.doctor()
        rootless = site.doctor(SSL_CERT_FILE=str(site.directory / "absent.pem"), SSL_CERT_DIR="")
    with site.nginx(re.sub(r".*X-Forwarded-For.*\n", "", BLOCK)):
        unforwarded = site.doctor(**site.ca.env())

    for done, words in [
        (untrusted, "FAULT +Public URL.*unknown issuer"),
        (rootless, "FAULT +TLS roots.*\n.*ca-certificates"),
        (unforwarded, r"FAULT +Proxy headers.*\n.*proxy_set_header X-Forwarded-For \$"),
    ]:
        assert done.returncode == 1 and re.search(words, done.stdout), done.stdout


def test_compose_hands_all_of_its_env_file_to_the_server():
    service = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]["askfirst"]
    assert service["env_file"] == [{"path": ".env", "required": False}]
    # What is under `environment` wins, so there a setting must be read from the file.
    settings = {k: v for k, v in service["environment"].items() if k.startswith("ASKFIRST_")}
    assert settings and all(value.startswith(f"${{{name}:-") for name, value in settings.items())

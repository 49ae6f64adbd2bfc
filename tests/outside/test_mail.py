"""Mail from the real binary to a real SMTP server, over STARTTLS with a private CA."""

import email
import email.policy
import re
import ssl
import subprocess

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from playwright.sync_api import expect
from server import BINARY, OWNER, PASSWORD, eventually, free_port, sign_in

SMTP_PASSWORD = "marker0smtp@password"
REFUND = {"kind": "tool", "tool": "refund", "args": {"memo": "日本語\r\n.\r\nBcc: x@example.org"}}
NEWCOMER = "new@example.org"


def make_certificate(directory, name, *more):
    command = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
    command += ["-nodes", "-days", "2", "-subj", f"/CN={name}"]
    command += ["-keyout", f"{name}.key", "-out", f"{name}.pem", *more]
    subprocess.run(command, cwd=directory, check=True, capture_output=True)


class MailServer:
    """It takes mail only after STARTTLS and a password."""

    def __init__(self, directory):
        self.directory = directory
        self.port = free_port()
        self.mails = []
        self.controller = None
        make_certificate(directory, "ca")
        make_certificate(directory, "other-ca")
        signed = ["-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE"]
        make_certificate(directory, "mail", *signed, "-addext", "subjectAltName=IP:127.0.0.1")

    def start(self, with_tls=True):
        tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        tls.load_cert_chain(self.directory / "mail.pem", self.directory / "mail.key")
        options = {"tls_context": tls, "require_starttls": True, "auth_required": True}
        self.controller = Controller(
            self,
            hostname="127.0.0.1",
            port=self.port,
            server_hostname="mail.example.org",
            authenticator=self.authenticate,
            **(options if with_tls else {"auth_require_tls": False}),
        )
        self.controller.start()

    def stop(self):
        if self.controller:
            self.controller.stop()
        self.controller = None

    def authenticate(self, _server, _session, _envelope, _mechanism, given):
        is_right = (given.login, given.password) == (b"askfirst", SMTP_PASSWORD.encode())
        return AuthResult(success=is_right, handled=False)

    async def handle_DATA(self, _server, _session, envelope):
        mail = email.message_from_bytes(envelope.content, policy=email.policy.default)
        assert envelope.rcpt_tos == [mail["To"]]
        self.mails.append(mail)
        return "250 OK"

    def env(self, password=SMTP_PASSWORD, ca="ca"):
        password = password.replace("@", "%40")
        return {
            "ASKFIRST_SMTP_URL": f"smtp://askfirst:{password}@127.0.0.1:{self.port}",
            "ASKFIRST_MAIL_FROM": "askfirst <askfirst@example.org>",
            "SSL_CERT_FILE": str(self.directory / f"{ca}.pem"),
        }

    def to(self, address, count=1):
        """The mails to `address`, once there are that many."""

        def found():
            mails = [it for it in self.mails if it["To"] == address]
            return len(mails) >= count and mails

        return eventually(f"mail reaches {address}", found)


@pytest.fixture
def smtp(tmp_path):
    server = MailServer(tmp_path)
    server.start()
    yield server
    server.stop()


def link_in(mail):
    [link] = re.findall(r"http://\S+", mail.get_content())
    return link


def invite(page, address):
    page.get_by_role("textbox", name="Invite someone").fill(address)
    page.get_by_role("button", name="Invite", exact=True).click()
    return page.locator(".fresh pre").inner_text()


def choose_password(page, link, password):
    page.context.clear_cookies()
    page.goto(link)
    page.fill("[name=password]", password)
    page.press("[name=password]", "Enter")
    expect(page.get_by_text("Your password is set")).to_be_visible()


def test_a_mail_carries_a_link_that_decides_nothing(make_server, smtp, phone):
    server = make_server(env=smtp.env()).start().with_owner()
    phone.goto(f"{server.url}/settings/channels")
    sign_in(phone)
    phone.check("[value=email]")
    expect(phone.locator("[name=url]")).to_be_hidden()
    phone.check("[name=include_args]")
    phone.get_by_role("button", name="Add channel").click()
    expect(phone.get_by_text("The channel is added")).to_be_visible()

    ask = server.agent("billing 日本").calls(**REFUND)["ask"]

    [mail] = smtp.to(OWNER)
    assert mail["Subject"] == "billing 日本 asks to run refund"
    assert (mail.get_content_type(), mail["Bcc"]) == ("text/plain", None)
    assert "日本語" in mail.get_content()
    assert link_in(mail) == ask["url"]
    phone.goto(link_in(mail))
    expect(phone.get_by_role("button", name="Approve once", exact=True)).to_be_visible()
    assert len(server.open_asks()) == 1


def test_no_address_that_an_agent_wrote_is_a_link_in_a_mail(make_server, smtp):
    server = make_server(env=smtp.env()).start().with_owner()
    server.api("POST", "/v1/channels", {"type": "email", "include_args": True})
    ask = server.agent().calls(
        kind="shell",
        command="curl https://shop.example/orders/7/cancel?confirm=1 -o out.txt",
        justification="See WWW.shop.example and shop.example:8443/cancel",
    )["ask"]

    [mail] = smtp.to(OWNER)
    text = mail.get_content()
    assert "curl https[:]//shop[.]example/orders/7/cancel?confirm=1 -o out.txt" in text
    assert "shop.example" not in text and link_in(mail) == ask["url"]


@pytest.mark.parametrize(
    ("fault", "said"), [("ca", "certificate"), ("password", "(535 5.7.8"), ("no TLS", "STARTTLS")]
)
def test_nothing_is_sent_without_trusted_tls_and_the_password(make_server, smtp, fault, said):
    env = smtp.env(**{"ca": {"ca": "other-ca"}, "password": {"password": "marker0"}}.get(fault, {}))
    if fault == "no TLS":
        smtp.stop()
        smtp.start(with_tls=False)
    server = make_server(env=env).start().with_owner()
    channel = server.api("POST", "/v1/channels", {"type": "email"})

    error = server.api("POST", f"/v1/channels/{channel['id']}/test")["error"]

    assert said in error
    assert "marker0" not in error + server.log()
    assert smtp.mails == []


def test_an_invitation_waits_sealed_through_an_outage_and_a_restart(
    make_server, database_url, smtp, phone
):
    smtp.stop()
    server = make_server(env=smtp.env(), database_url=database_url).start().with_owner()
    phone.goto(f"{server.url}/settings/people")
    sign_in(phone)
    invite(phone, "cancelled@example.org")
    phone.get_by_role("button", name="Cancel invitation").click()
    link = invite(phone, NEWCOMER)

    def console_warns():
        phone.goto(f"{server.url}/pending")
        return "could not be mailed yet" in phone.content()

    eventually("the console warns", console_warns)
    server.process.terminate()
    server.process.wait()
    stored = b"".join(it.read_bytes() for it in server.data_dir.iterdir()).decode("latin-1")
    assert link.split("=")[1] not in stored + server.log()
    smtp.start()
    server.start()

    assert link_in(smtp.to(NEWCOMER)[0]) == link
    eventually("the warning goes", lambda: not console_warns())
    assert len(smtp.mails) == 1
    choose_password(phone, link, PASSWORD)


def test_a_forgotten_password_is_reset_by_mail_and_nobody_learns_who_has_an_account(
    make_server, smtp, phone
):
    server = make_server(env=smtp.env()).start().with_owner()
    server.cli("person", "add", NEWCOMER, "--password-stdin", stdin=PASSWORD)

    def forget(address):
        phone.goto(f"{server.url}/login")
        phone.get_by_role("link", name="Forgotten your password?").click()
        phone.get_by_role("textbox", name="Email").fill(address)
        phone.get_by_role("button", name="Mail me a link").click()
        expect(phone.get_by_text("a reset link is on its way")).to_be_visible()
        return phone.locator("body").inner_text()

    addresses = ["nobody@example.org", *[f" {NEWCOMER.upper()} "] * 5, OWNER]
    assert len({forget(it) for it in addresses}) == 1

    smtp.to(OWNER)
    first, second, _ = smtp.to(NEWCOMER, 3)
    assert len(smtp.mails) == 4
    choose_password(phone, link_in(first), "another long password")
    assert phone.goto(link_in(second)).status == 410


@pytest.mark.parametrize("lacking", ["mail", "passwords"])
def test_a_reset_link_is_offered_only_with_mail_and_passwords(make_server, smtp, phone, lacking):
    only_by_provider = {
        "ASKFIRST_OIDC_ISSUER": f"http://127.0.0.1:{free_port()}",
        "ASKFIRST_OIDC_CLIENT_ID": "askfirst",
        "ASKFIRST_OIDC_SECRET": "unused",
        "ASKFIRST_NO_PASSWORDS": "true",
    }
    server = make_server(env={} if lacking == "mail" else smtp.env() | only_by_provider).start()

    phone.goto(f"{server.url}/login")

    said = "An admin can give you a reset link" if lacking == "mail" else "Passwords are turned off"
    expect(phone.get_by_text(said)).to_be_visible()
    assert phone.goto(f"{server.url}/forgot").status == 404


def test_doctor_signs_in_at_the_mail_server_and_sends_nothing(server, smtp, tmp_path):
    def doctor(**wrong):
        env = server.env | smtp.env(**wrong) | {"HOME": str(tmp_path)}
        command = [BINARY, "doctor", "--public-url", server.url]
        return subprocess.run(
            command, env=env, cwd=tmp_path, capture_output=True, text=True, check=False
        )

    sound, mistyped = doctor(), doctor(password="marker0wrong")
    assert sound.returncode == 0 and "ok     Mail" in sound.stdout, sound.stdout
    assert mistyped.returncode == 1 and "did not accept the user name" in mistyped.stdout
    assert "marker" not in sound.stdout + mistyped.stdout and not smtp.mails


def test_it_greets_with_the_public_host_and_shows_why_it_is_refused(make_server, smtp):
    greetings = []

    def refuse(_server, session, _envelope, _mechanism, _given):
        greetings.append(session.host_name)
        reason = f"550 5.7.30 Basic authentication is not supported for {SMTP_PASSWORD}"
        return AuthResult(success=False, handled=False, message=reason)

    smtp.stop()
    smtp.authenticate = refuse
    smtp.start()
    public = {"ASKFIRST_PUBLIC_URL": "https://approve.example.org"}
    server = make_server(env=smtp.env() | public).start().with_owner()

    channel = server.api("POST", "/v1/channels", {"type": "email"})
    said = server.api("POST", f"/v1/channels/{channel['id']}/test")["error"]

    assert set(greetings) == {"approve.example.org"}
    assert "550 5.7.30 Basic authentication is not supported" in said and "marker" not in said

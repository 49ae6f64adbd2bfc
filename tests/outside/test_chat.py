"""Answering from Slack and Telegram, against the loopback servers in chat_services.py."""

import json
import signal
import subprocess

import pytest
from chat_services import Slack, Telegram
from playwright.sync_api import expect
from server import OWNER, PASSWORD, eventually, fresh_database, sign_in

REFUND = {"kind": "tool", "tool": "refund", "args": {"order": 9007199254740993}}
SHARED_SECRET = {"ASKFIRST_SECRET": "one secret that both of the replicas share"}


@pytest.fixture(params=[Slack, Telegram])
def chat(request):
    with request.param() as service:
        yield service


@pytest.fixture
def slack():
    with Slack() as service:
        yield service


@pytest.fixture
def linked(make_server, phone):
    """Starts a server whose owner has linked an account, and gives both."""

    def start(chat, with_channel=True, **options):
        server = make_server(env=chat.env() | SHARED_SECRET, **options).start().with_owner()
        user = chat.user("olive")
        chat.link(phone, server, user, OWNER, with_channel)
        return server, user

    return start


def add_member(server, chat, browser, name):
    """Someone who has linked an account, and has no channel."""
    email, user = f"{name}@example.org", chat.user(name)
    server.cli("person", "add", email, "--password-stdin", stdin=PASSWORD)
    with browser.new_context() as context:
        chat.link(context.new_page(), server, user, email, with_channel=False)
    return user


def read(server, ask):
    return server.api("GET", f"/v1/asks/{ask['id']}")


def test_a_press_answers_once_and_the_message_says_so(chat, linked, database_url):
    server, user = linked(chat, database_url=database_url)
    agent = server.agent()
    ask = agent.calls(**REFUND, context=[{"label": "Prompt", "value": "marker0context"}])["ask"]
    message = chat.message(ask)
    assert message.to == user.id
    assert json.loads(message.quotes[0]) == REFUND["args"]
    assert "marker0context" not in json.dumps(message.body)
    buttons = message.buttons

    assert "You approved" in chat.press(message, "Approve once", user).reply()

    assert message.comes_to_say(f"{OWNER} approved it").buttons == {}
    assert "already answered" in chat.press_value(message, buttons["Decline"], user).reply()
    assert agent.calls(**REFUND, ask_id=ask["id"])["status"] == "approved"
    assert server.api("GET", "/v1/decisions")["decisions"][0]["via"] == type(chat).__name__.lower()
    again = agent.calls(**REFUND)["ask"]
    chat.press(chat.message(again), "Decline", user).reply()
    assert agent.calls(**REFUND, ask_id=again["id"])["status"] == "declined"
    assert agent.calls(**REFUND)["status"] == "awaiting_approval"


def test_a_message_follows_its_ask_however_that_ends(chat, linked):
    server, _ = linked(chat)
    agent = server.agent()
    asks = [agent.calls(**REFUND | {"args": {"n": n}}, editable=True)["ask"] for n in range(3)]
    deleted, edited, cancelled = (chat.message(it) for it in asks)
    chat.messages.remove(deleted)

    server.answer(asks[0]["id"], scope="once")
    server.answer(asks[1]["id"], args={"n": 7})
    server.api("DELETE", f"/v1/asks/{asks[2]['id']}", key=agent.key)

    assert json.loads(edited.comes_to_say("edited and approved").quotes[0]) == {"n": 7}
    assert cancelled.comes_to_say("it was cancelled").buttons == {}
    server.api("DELETE", f"/v1/asks/{asks[1]['id']}")
    eventually("its buttons are back", lambda: edited.buttons)
    assert json.loads(edited.quotes[0]) == {"n": 1}
    assert server.api("GET", "/v1/channels")["channels"][0]["last_error"] is None


def test_only_a_whole_call_has_buttons(chat, linked):
    server, user = linked(chat)
    agent = server.agent()
    for call in [
        REFUND | {"args": {"password": "marker0secret"}},
        REFUND | {"args": {"text": "🎉" * 2000}},
        {"kind": "shell", "command": "touch x" + "\n" * 50 + "touch y"},
        {"kind": "question", "question": "Which order?"},
        {"kind": "question", "question": "Which?", "choices": ["password=marker0secret", "b"]},
        {"kind": "mcp_server", "server": "files"},
    ]:
        message = chat.message(ask := agent.calls(**call)["ask"])
        assert message.buttons == {}, call
        assert ask["url"] in json.dumps(message.body)
        assert "marker0secret" not in json.dumps(message.body)

    question = {"kind": "question", "question": "Where?", "choices": ["staging", "production"]}
    message = chat.message(ask := agent.calls(**question)["ask"])
    assert message.quotes == ["Where?", "1. staging\n2. production"]
    chat.press(message, "Choice 2", user).reply()
    assert agent.calls(**question, ask_id=ask["id"])["answer"] == "production"

    channel = server.api("GET", "/v1/channels")["channels"][0]
    server.api("DELETE", f"/v1/channels/{channel['id']}")
    server.api("POST", "/v1/channels", {"type": chat.TYPE})
    message = chat.message(agent.calls(**REFUND)["ask"])
    assert (message.buttons, message.quotes) == ({}, [])


def test_what_an_agent_wrote_stays_text(chat, linked):
    server, _ = linked(chat)
    agent = server.agent("🎉 <!channel>")
    command = "touch '🎉 <!here> <b>*x*</b> &amp;\n``` \u202e'"

    ask = agent.calls(kind="shell", command=command, cwd="/srv", justification="@all 🎉")["ask"]

    message = chat.message(ask)
    assert message.quotes[:3] == [command.replace("\u202e", "\\u202E"), "/srv", "@all 🎉"]
    if chat.NAME == "Slack":
        assert "<" not in message.body["text"]


def test_a_press_that_may_not_count_changes_nothing_and_says_why(chat, linked, browser):
    server, user = linked(chat)
    outsider = add_member(server, chat, browser, "mallory")
    agent = server.agent()
    message = chat.message(ask := agent.calls(**REFUND)["ask"])
    hidden = agent.calls(**REFUND | {"args": {"password": "abc"}})["ask"]
    forged = message.buttons["Approve once"].replace(ask["id"], hidden["id"])

    assert "not linked" in chat.press(message, "Approve once", chat.user("olive")).reply()
    assert "may not answer" in chat.press(message, "Decline", outsider).reply()
    people = server.api("GET", "/v1/people")["people"]
    [path] = [f"/v1/people/{it['id']}" for it in people if it["email"] != OWNER]
    for change, why in [
        ({"role": "auditor"}, "auditor"),
        ({"role": "admin", "suspended": True}, "suspended"),
    ]:
        server.api("PATCH", path, change)
        assert why in chat.press(message, "Approve once", outsider).reply()
    assert "no longer works" in chat.press_value(message, forged, user).reply()
    assert "no longer linked" in chat.command(user, "unlink").reply()
    assert "not linked" in chat.press(message, "Approve once", user).reply()

    assert len(server.open_asks()) == 2
    assert server.api("GET", "/v1/channels")["channels"] == []


def test_a_code_links_nothing_until_its_owner_confirms_who_sent_it(chat, make_server, phone):
    server = make_server(env=chat.env()).start().with_owner()
    user, onlooker = chat.user("olive"), chat.user("olive")
    phone.goto(f"{server.url}/settings/channels")
    sign_in(phone)
    phone.get_by_role("button", name=f"Link {chat.NAME}").click()
    command = phone.locator("pre").inner_text()
    code = command.split()[-1]
    if chat.NAME == "Telegram":
        opener = phone.get_by_role("link", name="Open the bot")
        expect(opener).to_have_attribute("href", f"https://t.me/example_bot?start={code}")

    assert "wrong" in chat.command(user, f"link {'0' * 16}").reply()
    assert "confirm" in chat.command(onlooker, f"LINK  {code.upper()} ").reply()
    assert "another account" in chat.send(user, command).reply()

    message_to_owner = {"type": chat.TYPE}
    with pytest.raises(AssertionError, match=f"Link your {chat.NAME} account first"):
        server.api("POST", "/v1/channels", message_to_owner)
    phone.get_by_role("link", name="I have sent it").click()
    expect(phone.locator("code", has_text=onlooker.id)).to_be_visible()
    phone.get_by_role("button", name="That is not me").click()
    expect(phone.get_by_text("That code no longer works")).to_be_visible()
    assert "wrong" in chat.send(onlooker, command).reply()
    assert server.api("GET", "/v1/chat-accounts")["chat_accounts"] == []

    chat.link(phone, server, user)
    [account] = server.api("GET", "/v1/chat-accounts")["chat_accounts"]
    assert account["user_id"] == user.id
    phone.get_by_role("button", name=f"Unlink {chat.NAME}").click()
    phone.get_by_role("button", name="Yes, unlink").click()
    expect(phone.get_by_text("No channels yet")).to_be_visible()


def test_two_replicas_handle_each_press_once(chat, linked, make_server):
    with fresh_database() as url:
        first, user = linked(chat, database_url=url)
        second = make_server(env=chat.env() | SHARED_SECRET, database_url=url).start()
        second.token = first.token
        agent = second.agent()
        message = chat.message(ask := agent.calls(**REFUND)["ask"])
        press = chat.press(message, "Approve once", user)
        chat.deliver(press)
        message.comes_to_say("approved it")
        assert chat.command(user, "help").reply()
        listeners = len(chat.sockets) if chat.NAME == "Slack" else chat.conflicts + 1
        assert listeners == 1

        first.process.send_signal(signal.SIGTERM)
        assert first.process.wait() == 0
        chat.deliver(press)
        later = chat.message(agent.calls(**REFUND | {"args": {}})["ask"])

        assert "You declined" in chat.press(later, "Decline", user).reply()
        assert press.replies == ["You approved this call, once."]
        assert sum(ask["id"] in json.dumps(it.body) for it in chat.messages) == 1
        second.kill()


def test_while_the_service_is_down_messages_wait_and_the_console_says_so(chat, linked, phone):
    server, user = linked(chat)
    agent = server.agent()
    earlier = agent.calls(**REFUND | {"args": {}})["ask"]
    to_update = chat.message(earlier)

    def console():
        phone.goto(f"{server.url}/pending")
        return phone.content()

    chat.go_down()
    server.answer(earlier["id"], scope="once")
    ask = agent.calls(**REFUND)["ask"]

    warnings = [f"cannot listen to {chat.NAME}", f"Your {chat.NAME} channel is failing"]
    eventually("the console warns", lambda: all(it in console() for it in warnings))
    phone.get_by_role("link", name="See why").first.click()
    expect(phone.get_by_text(f"{chat.NAME} replied").first).to_be_visible()
    shown = phone.content()
    chat.come_back()
    to_update.comes_to_say("approved it")
    assert "You approved" in chat.press(chat.message(ask), "Approve once", user).reply()
    eventually("the warnings go", lambda: not any(it in console() for it in warnings))
    stored = b"".join(it.read_bytes() for it in server.data_dir.iterdir()).decode("latin-1")
    for secret in chat.SECRETS:
        assert secret not in server.log() + shown + stored


def test_a_rate_limit_is_waited_out(chat, linked):
    # Without the limit, each is tried again after two seconds and a tick.
    chat.limit(chat.LISTEN, 4)
    server, _ = linked(chat)
    chat.limit(chat.POST, 4)
    chat.limit(chat.UPDATE, 4)

    message = chat.message(ask := server.agent().calls(**REFUND)["ask"])
    server.answer(ask["id"])
    message.comes_to_say("approved it")

    listens, posts, updates = map(chat.times_of, [chat.LISTEN, chat.POST, chat.UPDATE])
    for refused, accepted in [listens[:2], posts[-2:], updates]:
        assert accepted - refused >= 3.99


def test_slack_reconnects_and_posts_to_a_teams_channel(slack, linked, phone):
    server, user = linked(slack, with_channel=False)
    team = phone.get_by_role("textbox", name="A team's channel")
    team.fill("changelog")
    phone.check("[name=include_args]")
    phone.get_by_role("button", name="Add channel").click()
    expect(phone.get_by_text("must be a Slack channel's ID")).to_be_visible()
    team.fill(f" https://example.slack.com/archives/{slack.CHANNEL} ")
    phone.get_by_role("button", name="Add channel").click()
    expect(phone.get_by_text("The channel is added")).to_be_visible()
    uninvited = server.api("POST", "/v1/channels", {"type": "slack_app", "to": "CHGFYJVAN"})
    assert "invite the app" in server.api("POST", f"/v1/channels/{uninvited['id']}/test")["error"]
    agent = server.agent()

    for n, interrupt in enumerate([slack.ask_to_reconnect, slack.hang_up]):
        ask = agent.calls(**REFUND | {"args": {"n": n}})["ask"]
        message = slack.message(ask, to=slack.CHANNEL)
        interrupt()
        slack.press(message, "Approve once", user).reply()
        assert read(server, ask)["answer"]["decided_by"]["person"] == OWNER


def require_votes(server, agent, approval, **groups):
    """Makes the groups, and a rule by which refunds need `approval`."""
    for name, members in groups.items():
        emails = [f"{it.name}@example.org" for it in members]
        server.api("POST", "/v1/groups", {"name": name, "members": emails})
    entry = {"type": "tool", "matcher": "exact", "pattern": "refund", "approval": approval}
    server.api("PUT", f"/v1/agents/{agent.id}/rules", {"escalate": [entry]})


def test_presses_are_votes_for_the_call_that_the_message_showed(chat, linked, browser):
    server, olive = linked(chat)
    ann, bob = (add_member(server, chat, browser, it) for it in ["ann", "bob"])
    agent = server.agent()
    require_votes(server, agent, {"by": ["group:finance", OWNER], "quorum": 2}, finance=[ann, bob])
    call = REFUND | {"editable": True}
    message = chat.message(ask := agent.calls(**call)["ask"]).comes_to_say("Votes: 0 of 2")

    assert chat.press(message, "Approve once", ann).reply() == "Your vote is counted: 1 of 2."
    message.comes_to_say("1 of 2, from ann@example.org")
    assert "Nothing was changed" in chat.press(message, "Approve once", ann).reply()
    before_the_edit = message.buttons["Approve once"]
    server.answer(ask["id"], args={"order": 7})

    assert "Nothing was changed" in chat.press_value(message, before_the_edit, bob).reply()
    message.comes_to_say(f"{OWNER} edited the call")
    assert json.loads(message.quotes[0]) == {"order": 7}
    assert "Nothing was changed" in chat.press(message, "Approve once", olive).reply()
    assert read(server, ask)["state"] == "open"
    assert "You approved" in chat.press(message, "Approve once", bob).reply()
    assert "bob@example.org" in message.comes_to_say("Answered").text
    outcome = agent.calls(**call, ask_id=ask["id"])
    assert (outcome["status"], outcome["args"]) == ("approved", {"order": 7})


def test_no_button_approves_a_call_that_needs_a_passkey(slack, linked):
    server, olive = linked(slack)
    agent = server.agent()
    message = slack.message(ask := agent.calls(**REFUND)["ask"])
    from_before_the_rule = message.buttons["Approve once"]

    require_votes(server, agent, {"passkey": True})

    assert "needs your passkey" in slack.press_value(message, from_before_the_rule, olive).reply()
    assert read(server, ask)["state"] == "open"
    later = slack.message(agent.calls(**REFUND | {"args": {"order": 2}})["ask"])
    assert "Approve once" not in later.buttons
    assert "You declined" in slack.press(later, "Decline", olive).reply()


def test_a_groups_channel_hears_only_of_asks_that_name_it(
    slack, linked, browser, phone, database_url
):
    server, admin = linked(slack, with_channel=False, database_url=database_url)
    ann = add_member(server, slack, browser, "ann")
    agent = server.agent()
    require_votes(server, agent, {"by": ["group:finance"]}, finance=[ann])
    phone.reload()
    phone.get_by_role("textbox", name="A team's channel").fill(slack.CHANNEL)
    phone.select_option("[name=group]", "finance")
    phone.check("[name=include_args]")
    phone.get_by_role("button", name="Add channel").click()
    expect(phone.get_by_text("only asks for finance")).to_be_visible()
    server.api("POST", "/v1/channels", {"type": "slack_app"})

    slack.message(agent.calls(**REFUND | {"tool": "deploy"})["ask"], to=admin.id)
    message = slack.message(agent.calls(**REFUND)["ask"], to=slack.CHANNEL)

    assert "not one of them" in slack.press(message, "Approve once", admin).reply()
    assert "You approved" in slack.press(message, "Approve once", ann).reply()
    assert sorted(it.to for it in slack.messages) == [slack.CHANNEL, admin.id]
    token = server.cli("person", "token", "ann@example.org").strip()
    tied = {"type": "slack_app", "to": slack.CHANNEL, "group": "finance"}
    with pytest.raises(AssertionError, match="Only an admin"):
        server.api("POST", "/v1/channels", tied, key=token)


def test_a_person_who_blocks_the_telegram_bot_is_sent_no_more(linked):
    with Telegram() as telegram:
        server, user = linked(telegram)
        telegram.blocked_by.add(user.id)

        server.agent().calls(**REFUND)

        eventually(
            "it is off", lambda: server.api("GET", "/v1/channels")["channels"][0]["disabled"]
        )


@pytest.mark.parametrize(
    ("name", "value", "named"),
    [
        ("ASKFIRST_SLACK_APP_TOKEN", "", "ASKFIRST_SLACK_APP_TOKEN"),
        ("ASKFIRST_SLACK_BOT_TOKEN", "xapp-marker0", "starts with xoxb-"),
        ("ASKFIRST_TELEGRAM_TOKEN", "1:marker0/x", "BotFather"),
        ("ASKFIRST_SMTP_URL", "smtp://me:marker0@127.0.0.1?tls=none", "unencrypted"),
        ("ASKFIRST_SMTP_URL", "me:marker0@127.0.0.1", "smtp://"),
        ("ASKFIRST_MAIL_FROM", "", "--mail-from"),
    ],
)
def test_a_bad_setting_is_named_and_not_quoted(make_server, slack, name, value, named):
    sound = slack.env() | {
        "ASKFIRST_TELEGRAM_API_URL": slack.url,
        "ASKFIRST_SMTP_URL": slack.url.replace("http", "smtp"),
        "ASKFIRST_MAIL_FROM": "askfirst@example.org",
    }
    server = make_server(env=sound | {name: value})
    command = [server.binary, "serve", "--listen", "127.0.0.1:0"]

    done = subprocess.run(
        command, env=server.env, capture_output=True, text=True, timeout=90, check=False
    )

    assert done.returncode == 1
    assert named in done.stderr
    assert "marker0" not in done.stderr

"""A seeded walk through the inbox, which must agree with the API after every step."""

import contextlib
import random
import re
import sqlite3
import time
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlencode

import pytest
from playwright.sync_api import Browser, Page, Route, expect
from server import Server, sign_in

SEED = 1
STEPS = 45
ROWS = 50
# It only keeps a failing test from hanging.
PATIENCE = 60

SCREEN = """() => {
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];
  const one = (selector) => document.querySelector(selector);
  return {
    title: document.title,
    count: one("[data-waiting]").textContent,
    rows: all(".asks > li").map((it) => [it.dataset.ask, !it.matches(".settled")]),
    ticks: all(".asks :checked").map((it) => it.value),
    selection: one(".tick.all:not([hidden]) [data-ticked]")?.textContent ?? null,
    groups: all(".group-head").map((it) => [
      it.querySelector("h2").textContent,
      Number(it.querySelector(".size").textContent),
      it.querySelector("input").checked,
    ]),
    older: one("[rel=next]") !== null,
    news: !one(".toast a").hidden,
    stale: !one("[data-stale]").hidden,
    busy: one(".inbox").ariaBusy === "true",
  };
}"""


class Walk:
    """The model is what a person has asked the page for. What is open comes from the API."""

    def __init__(self, server: Server, page: Page, seed: int) -> None:
        self.server, self.page, self.random = server, page, random.Random(seed)
        self.agents = [server.agent("billing"), server.agent("shipping")]
        self.groups: dict[str, str] = {}
        self.filter: dict[str, str] = {}
        self.is_grouped = False
        self.cursor: str | None = None
        self.rows: list[str] = []
        self.newest = ""
        self.ticked: set[str] = set()
        self.answered: list[str] = []
        self.undos = 0
        self.arrive(ROWS + 8)
        page.goto(server.url)
        sign_in(page)
        expect(page.locator(".scripted")).to_be_visible()
        self.loaded()

    def open_asks(self, **narrowing: str) -> list[str]:
        query = urlencode({"state": "open", "limit": 200} | narrowing)
        return [it["id"] for it in self.server.api("GET", f"/v1/asks?{query}")["asks"]]

    def listed(self) -> list[str]:
        return self.open_asks(**self.filter)

    def on_this_page(self, listed: list[str]) -> list[str]:
        return [it for it in listed if not self.cursor or it < self.cursor][:ROWS]

    def loaded(self) -> None:
        """The page has been asked for a list from its start."""
        listed = self.listed()
        self.rows, self.newest = self.on_this_page(listed), max(listed, default="")

    def expected(self) -> dict[str, Any]:
        waiting, listed = len(self.open_asks()), self.listed()
        if not self.rows:
            self.loaded()
        self.ticked &= set(listed)
        rows, oldest = self.rows, min(self.rows, default="")
        names = list(dict.fromkeys(self.groups[it] for it in rows)) if self.is_grouped else []
        if names:
            rows = sorted(rows, key=lambda it: names.index(self.groups[it]))
        members = [{it for it in listed if self.groups[it] == name} for name in names]
        selection = f"{len(self.ticked)} selected" if self.ticked else f"Select all {len(listed)}"
        unshown = [it for it in self.on_this_page(listed) if it > oldest and it not in rows]
        return {
            "title": f"({waiting}) " * bool(waiting) + "Pending actions · askfirst",
            "count": str(waiting),
            "rows": [[it, it in listed] for it in rows],
            "ticks": [it for it in rows if it in self.ticked],
            "selection": selection if listed else None,
            "groups": [
                [name, len(asks), bool(asks) and asks <= self.ticked]
                for name, asks in zip(names, members, strict=True)
            ],
            "older": any(it < oldest for it in listed),
            "news": bool(unshown) or max(listed, default="") > self.newest,
            "stale": False,
            "busy": False,
        }

    def check(self, patience: float = PATIENCE) -> None:
        """Nothing changes on the server meanwhile, so the page can only come to agree, or not."""
        expected, deadline = self.expected(), time.monotonic() + patience
        while (shown := self.page.evaluate(SCREEN)) != expected and time.monotonic() < deadline:
            self.page.wait_for_timeout(20)
        assert shown == expected

    def some(self, asks: list[str], most: int) -> list[str]:
        return self.random.sample(asks, min(len(asks), self.random.randint(1, most)))

    def open_rows(self) -> list[str]:
        listed = self.listed()
        return [it for it in self.rows if it in listed]

    @contextlib.contextmanager
    def sending(self, path: str) -> Iterator[None]:
        """Ends once the server has taken the form that is posted to `path`."""
        with self.page.expect_response(
            lambda it: it.request.method == "POST" and path in it.url, timeout=PATIENCE * 1000
        ):
            yield

    # What happens elsewhere

    def arrive(self, count: int = 0) -> None:
        for _ in range(count or self.random.randint(1, 3)):
            number, agent = self.random.randrange(2), self.random.randrange(2)
            tool, session = self.random.choice(["refund", "cancel"]), f"chat-{number}"
            args = {"order": len(self.groups)}
            ask = self.agents[agent].calls(kind="tool", tool=tool, args=args, session=session)
            self.groups[ask["ask"]["id"]] = f"{['billing', 'shipping'][agent]} · {session}"

    def expire(self) -> None:
        """The binary's clock cannot be moved, so the deadlines are."""
        asks = [[it] for it in self.some(self.open_asks(), 4)]
        with contextlib.closing(sqlite3.connect(self.server.data_dir / "askfirst.db", 30)) as db:
            past = "expires_at = created_at, due_at = created_at"
            db.executemany(f"UPDATE asks SET {past} WHERE id = ?", asks)
            db.commit()

    def answer_elsewhere(self) -> None:
        for ask in self.some(self.open_asks(), 3):
            self.server.answer(ask, self.random.choice(["approve", "decline"]), scope="once")
            self.answered.append(ask)

    def undo_elsewhere(self) -> None:
        if self.answered:
            self.server.api("DELETE", f"/v1/asks/{self.answered.pop()}")

    def decline_always_and_undo(self) -> None:
        """A standing no declines the tool's other asks, and its Undo opens them again."""
        for ask in self.some(self.open_asks(), 1):
            self.server.answer(ask, "decline", scope="always")
            self.check()
            self.server.api("DELETE", f"/v1/asks/{ask}")

    def lose_the_connection(self) -> None:
        """Only the server's end breaks a stream that is open. The page misses what happens next."""
        self.page.context.set_offline(True)
        self.server.kill()
        self.server.start()
        self.answer_elsewhere()
        self.arrive()
        self.page.context.set_offline(False)

    # What the person does

    def answer_and_maybe_undo(self) -> None:
        if len(self.open_rows()) < 2:
            return
        ask = self.random.choice(self.open_rows())
        self.page.locator(f"#row-{ask}").dispatch_event("click")
        with self.sending("/answer"):
            self.page.locator(f"#ask-{ask} [name=decision][value=decline]").click()
        self.check()
        self.undos += 1
        if self.undos % 2:
            with self.sending("/undo"):
                self.page.keyboard.press("u")
            self.loaded()

    def tick(self) -> None:
        for ask in self.some(self.open_rows(), 3):
            self.page.locator(f"[name=ask][value='{ask}']").dispatch_event("click")
            self.ticked ^= {ask}

    def tick_a_group(self) -> None:
        if not self.is_grouped:
            self.group()
            self.check()
        for ask in self.some(self.open_rows(), 1):
            group = {it for it in self.listed() if self.groups[it] == self.groups[ask]}
            self.page.locator(f".group:has(#row-{ask}) [name=many]").dispatch_event("click")
            self.ticked = self.ticked - group if group <= self.ticked else self.ticked | group

    def decline_selected(self) -> None:
        if not self.ticked:
            return
        before = set(self.open_asks())
        with self.sending("/pending"):
            self.page.get_by_role("button", name="Decline selected").click()
        assert before - set(self.open_asks()) == self.ticked
        self.ticked = set()
        self.loaded()
        self.check()
        with self.sending("/undo"):
            self.page.keyboard.press("u")
        assert set(self.open_asks()) == before
        self.loaded()

    def refilter(self, name: str, value: str) -> None:
        # The menus give way to the buttons while anything is selected.
        self.page.locator(f"select[name={name}]").select_option(value, force=True)
        self.cursor = None
        self.loaded()

    def group(self) -> None:
        self.is_grouped = not self.is_grouped
        self.refilter("group", "conversation" if self.is_grouped else "")

    def filter_by_agent(self) -> None:
        if not self.filter.pop("agent", None):
            self.filter["agent"] = self.random.choice(self.agents).id
        self.refilter("agent", self.filter.get("agent", ""))

    def search(self) -> None:
        if not self.filter.pop("q", None):
            self.filter["q"] = self.random.choice(["refund", "order cancel", '"chat-1"'])
        box = self.page.get_by_role("searchbox")
        box.fill(self.filter.get("q", ""))
        box.press("Enter")
        box.blur()
        self.cursor = None
        self.loaded()

    def turn_the_page(self) -> None:
        expected = self.expected()
        if expected["news"]:
            link = ".toast a"
            if max(self.listed()) > self.newest:
                self.cursor = None
        elif expected["older"]:
            link, self.cursor = "[rel=next]", min(self.rows)
        else:
            return
        self.page.locator(link).dispatch_event("click")
        self.loaded()

    def reload(self) -> None:
        self.page.reload()
        self.loaded()


MOVES = [
    Walk.arrive,
    Walk.expire,
    Walk.answer_elsewhere,
    Walk.undo_elsewhere,
    Walk.decline_always_and_undo,
    Walk.lose_the_connection,
    Walk.answer_and_maybe_undo,
    Walk.tick,
    Walk.tick_a_group,
    Walk.decline_selected,
    Walk.group,
    Walk.filter_by_agent,
    Walk.search,
    Walk.turn_the_page,
    Walk.reload,
]


@pytest.fixture
def page(browser: Browser) -> Iterator[Page]:
    context, faults = browser.new_context(viewport={"width": 1280, "height": 720}), []
    context.on("weberror", lambda it: faults.append(it.error))
    yield context.new_page()
    context.close()
    assert faults == []


def test_the_inbox_agrees_with_the_api_after_every_step(server: Server, page: Page) -> None:
    walk = Walk(server, page, SEED)
    walk.check()
    moves = MOVES * (STEPS // len(MOVES))
    walk.random.shuffle(moves)
    for number, move in enumerate(moves):
        print(f"seed {SEED}, step {number}: {move.__name__}")
        move(walk)
        walk.check()


def test_it_agrees_with_no_stream_and_a_wrong_list_is_noticed(server: Server, page: Page) -> None:
    page.route("**/live", lambda route: route.abort())
    walk = Walk(server, page, SEED)
    walk.tick_a_group()
    walk.check()
    walk.answer_elsewhere()
    walk.expire()
    walk.arrive()
    walk.check()

    def miscount(route: Route) -> None:
        reply = route.fetch()
        route.fulfill(response=reply, body=re.sub(r'size">\d+', 'size">999', reply.text()))

    page.route("**/pending/list?*", miscount)
    page.evaluate("dispatchEvent(new Event('online'))")
    expect(page.locator(".size").first).to_have_text("999", timeout=PATIENCE * 1000)
    with pytest.raises(AssertionError, match="groups"):
        walk.check(patience=0)

    page.unroute_all(behavior="ignoreErrors")
    page.route("**/pending/list?*", lambda route: route.abort())
    page.evaluate("dispatchEvent(new Event('online'))")
    expect(page.get_by_text("may be out of date")).to_be_visible(timeout=PATIENCE * 1000)
    page.unroute_all(behavior="ignoreErrors")
    walk.check()

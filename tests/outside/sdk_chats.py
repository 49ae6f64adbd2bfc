"""The same support chat in each Python framework, with a scripted model and its state on disk.

As a program, it holds that chat many times, and kills it at each of its steps in turn.
"""

import asyncio
import itertools
import json
import os
import signal
import sqlite3
import sys
import time
import traceback
import uuid
from pathlib import Path
from unittest import mock

import httpx
from agents import Agent, RunState
from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call
from askfirst import AskFirst, AsyncAskFirst, current_approval, langgraph, openai_agents
from askfirst.testing import Server
from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import tool
from langgraph.checkpoint.sqlite import SqliteSaver
from packages import run_async


class Files:
    """A store that outlasts its process."""

    def __init__(self, directory):
        self.directory = directory

    def get(self, key):
        path = self.directory / key
        return path.read_text() if path.exists() else None

    def __setitem__(self, key, value):
        (self.directory / key).write_text(value)


class Chat:
    """The model takes a message that is a JSON list for the arguments of its calls."""

    def __init__(self, server, directory, is_streamed=False, step=lambda name: None):
        self.server, self.directory, self.is_streamed = server, directory, is_streamed
        self.step, self.session, self.events = step, directory.name, []
        self.failures = 0
        directory.mkdir(exist_ok=True)

    def refund(self, order: int) -> dict:
        """Refunds an order."""
        self.step("before the tool")
        self.note("runs", {"order": order, "decision": current_approval().decision_id})
        self.step("after the tool")
        if order < 0:
            raise ValueError("the bank refused")
        return {"paid": order}

    def calls_for(self, said, calls, results):
        assert sorted(calls) == sorted(results), "a real model refuses a call with no result"
        self.step("the model")
        if self.failures:
            self.failures -= 1
            raise ConnectionError("the model is overloaded")
        if said and said.startswith("["):
            return {f"c{len(calls) + n}": it for n, it in enumerate(json.loads(said))}
        self.note("told", [str(results[it]) for it in calls])
        return {}

    def note(self, name, value):
        with (self.directory / name).open("a") as file:
            print(json.dumps(value), file=file)

    def notes(self, name):
        path = self.directory / name
        return [json.loads(it) for it in path.read_text().splitlines()] if path.exists() else []

    @property
    def orders(self):
        return [it["order"] for it in self.notes("runs")]

    def hooks(self, wrap=lambda it: it):
        return {
            "request": [wrap(lambda it: self.step(f"sending {it.url.path.split('/')[-1]}"))],
            "response": [wrap(lambda it: self.step(f"got {it.url.path.split('/')[-1]}"))],
        }

    def settings(self):
        it = self.server
        return {"url": it.url, "key": it.key, "callback_secret": it.callback_secret, "on_ask": id}


class GraphModel(BaseChatModel):
    chat: object

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, *args, **kwargs):
        return self

    def _generate(self, messages, *args, **kwargs):
        said = messages[-1].content if isinstance(messages[-1], HumanMessage) else None
        made = [call["id"] for it in messages for call in getattr(it, "tool_calls", ())]
        results = {it.tool_call_id: it.content for it in messages if isinstance(it, ToolMessage)}
        calls = self.chat.calls_for(said, made, results)
        calls = [{"name": "refund", "args": args, "id": it} for it, args in calls.items()]
        return ChatResult(generations=[ChatGeneration(message=AIMessage("", tool_calls=calls))])


class GraphChat(Chat):
    def start(self, above=(), below=(), refund=None, **more):
        client = AskFirst(**self.settings(), http=httpx.Client(event_hooks=self.hooks()))
        self.approvals = langgraph.Approvals(client, editable=True)
        saved = sqlite3.connect(self.directory / "threads", check_same_thread=False)
        saved.execute("PRAGMA synchronous = OFF")
        self.agent = create_agent(
            GraphModel(chat=self),
            [refund or tool(self.refund)],
            middleware=[*above, self.approvals, *below],
            checkpointer=SqliteSaver(saved),
            **more,
        )
        self.thread = {"configurable": {"thread_id": self.session}}
        return self

    def say(self, text, **more):
        given = {"messages": [HumanMessage(text)]}
        self.events += self.agent.stream(given, self.thread, **more)

    def wake(self, callback, **more):
        if self.is_streamed:
            self.events += self.approvals.stream(self.agent, *callback, **more)
        else:
            self.approvals.resume(self.agent, *callback, **more)


class AgentsChat(Chat):
    def start(self, has_store=False, **more):
        def later(hook):
            return lambda it: asyncio.sleep(0, hook(it))

        # Each turn has a loop of its own, so no connection is kept.
        limits = httpx.Limits(max_keepalive_connections=0)
        http = httpx.AsyncClient(event_hooks=self.hooks(later), limits=limits)
        self.client = AsyncAskFirst(**self.settings(), http=http)
        store = Files(self.directory) if has_store else None
        self.approvals = openai_agents.Approvals(self.client, store=store)
        refund = self.approvals.tool(editable=True)(self.refund)
        model = ScriptedModel([ModelStep.respond(self.respond)] * 20)
        self.agent = Agent("Billing", model=model, tools=[refund])
        self.saved, self.history, self.more = self.directory / "state", [], more
        return self

    def respond(self, call):
        last = call.input[-1]
        made = [it["call_id"] for it in call.input if it.get("type") == "function_call"]
        results = {it["call_id"]: it["output"] for it in call.input if "output" in it}
        calls = self.calls_for(last.get("role") and last["content"], made, results)
        output = [function_call("refund", args, call_id=it) for it, args in calls.items()]
        return ModelStep(output or [assistant_message("Done.")])

    def say(self, text):
        given = text if self.more else [*self.history, {"role": "user", "content": text}]
        start = self.approvals.run_streamed if self.is_streamed else self.approvals.run
        run_async(self.finish(start(self.agent, given, run_id=self.session, **self.more)))

    def wake(self, callback):
        async def go_on():
            state = await RunState.from_string(self.agent, self.saved.read_text())
            resume = self.approvals.resume_streamed if self.is_streamed else self.approvals.resume
            await self.finish(resume(self.agent, state, self.client.verify(*callback), **self.more))

        run_async(go_on())

    async def finish(self, run):
        if self.is_streamed:
            self.events += [it async for it in run.stream_events()]
        if result := run.result if self.is_streamed else await run:
            self.step("before saving")
            self.saved.write_text(result.to_state().to_string())
            self.history = result.to_input_list()


def carry_on(chat):
    """Does what is left of the chat, as its user and askfirst would after a crash."""
    if not chat.notes("asked"):
        chat.say('[{"order": 7}]')
        *unsaved, ask = chat.server.open_asks()
        chat.note("asked", ask["id"])
        # The crash came before this ask's id was saved, so nothing waits on it.
        for it in unsaved:
            chat.server.approve(it["id"])
            chat.note("unsaved", it["id"])
        chat.server.edit({"order": 8})
    chat.wake(chat.server.callback(chat.notes("asked")[0]))
    for it in chat.notes("unsaved"):
        with mock.patch("askfirst._adapters.time", time=lambda: time.time() + 600):
            chat.wake(chat.server.callback(it))
        assert chat.server.api("GET", f"/v1/asks/{it}")["state"] == "closed"


def in_a_process(work):
    """Gives its exit code. A fork spares each process the frameworks' slow imports."""
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    try:
        work()
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


def killed_at(server, start, directory, fatal):
    """What came of a chat that was killed at step `fatal`. `None` if it has fewer steps."""
    steps = itertools.count()

    def step(name):
        if next(steps) == fatal:
            Chat(server, directory).note("killed", name)
            os.kill(os.getpid(), signal.SIGKILL)

    code = in_a_process(lambda: carry_on(start(directory, step)))
    if code == 0:
        return None
    assert code == -signal.SIGKILL
    assert in_a_process(lambda: carry_on(start(directory, lambda name: None))) == 0
    chat = Chat(server, directory)
    return {"at": chat.notes("killed")[0], "orders": chat.orders, "told": chat.notes("told")}


def main():
    with Server() as server:
        starts = {
            "langgraph": lambda at, step: GraphChat(server, at, True, step).start(),
            "openai-agents": lambda at, step: AgentsChat(server, at, True, step).start(True),
        }
        for name, start in starts.items():
            for fatal in itertools.count():
                found = killed_at(server, start, Path(sys.argv[1], uuid.uuid4().hex), fatal)
                if not found:
                    break
                print(json.dumps({"framework": name, **found}), flush=True)
        assert server.open_asks() == []


if __name__ == "__main__":
    main()

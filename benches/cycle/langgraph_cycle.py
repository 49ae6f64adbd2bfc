"""LangGraph's durable approval cycle: run to an `interrupt`, then resume with a yes.

Usage: langgraph_cycle.py DIRECTORY SECONDS

It prints a JSON line, `[way, cycles per second]`, for each way of running it. The graph is called
in process, with no HTTP, and every way writes to one SQLite file with each commit synced.
"""

import asyncio
import json
import os
import sqlite3
import sys
import time
import uuid
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, TypedDict

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, Durability, interrupt

SYNCHRONOUS_FULL = 2
WARM_UP_SECONDS = 0.2


class Refund(TypedDict):
    order: int
    amount: int
    approved: bool


def ask(state: Refund) -> dict[str, bool]:
    args = {"order": state["order"], "amount": state["amount"]}
    return {"approved": interrupt({"tool": "refund", "args": args}) == "approve"}


async def ask_async(state: Refund) -> dict[str, bool]:
    return ask(state)


def graph(node: Callable[..., Any]) -> StateGraph[Refund]:
    return StateGraph(Refund).add_node("ask", node).add_edge(START, "ask")


def new_run() -> tuple[Refund, RunnableConfig]:
    config: RunnableConfig = {"configurable": {"thread_id": uuid.uuid4().hex}}
    return {"order": 42, "amount": 5000, "approved": False}, config


def require(holds: object, what: str) -> None:
    if not holds:
        raise RuntimeError(f"it is not so that {what}")


def in_threads(count: int, durability: Durability, file: Path, seconds: float) -> float:
    connection = sqlite3.connect(file, check_same_thread=False, timeout=60)
    saver = SqliteSaver(connection)
    saver.setup()
    (synchronous,) = connection.execute("PRAGMA synchronous").fetchone()
    require(synchronous == SYNCHRONOUS_FULL, "each commit is synced")
    app = graph(ask).compile(checkpointer=saver)

    def client(until: float) -> int:
        cycles = 0
        while time.monotonic() < until:
            refund, config = new_run()
            paused = app.invoke(refund, config, durability=durability)
            done = app.invoke(Command(resume="approve"), config, durability=durability)
            require("__interrupt__" in paused and done["approved"], "it paused and was approved")
            cycles += 1
        return cycles

    client(time.monotonic() + WARM_UP_SECONDS)
    start = time.monotonic()
    with ThreadPoolExecutor(count) as pool:
        return sum(pool.map(client, [start + seconds] * count)) / (time.monotonic() - start)


def in_processes(count: int, durability: Durability, file: Path, seconds: float) -> float:
    # The tables are made first, so that the processes do not race to make them.
    with SqliteSaver.from_conn_string(str(file)) as saver:
        saver.setup()
    with ProcessPoolExecutor(count) as pool:
        return sum(pool.map(partial(in_threads, 1, durability, file), [seconds] * count))


def in_tasks(count: int, durability: Durability, file: Path, seconds: float) -> float:
    async def measure() -> float:
        async with AsyncSqliteSaver.from_conn_string(str(file)) as saver:
            await saver.setup()
            (row,) = await saver.conn.execute_fetchall("PRAGMA synchronous")
            require(row[0] == SYNCHRONOUS_FULL, "each commit is synced")
            app = graph(ask_async).compile(checkpointer=saver)

            async def client(until: float) -> int:
                cycles = 0
                while time.monotonic() < until:
                    refund, config = new_run()
                    paused = await app.ainvoke(refund, config, durability=durability)
                    yes: Command[Any] = Command(resume="approve")
                    done = await app.ainvoke(yes, config, durability=durability)
                    require("__interrupt__" in paused and done["approved"], "it was approved")
                    cycles += 1
                return cycles

            await client(time.monotonic() + WARM_UP_SECONDS)
            start = time.monotonic()
            counts = await asyncio.gather(*(client(start + seconds) for _ in range(count)))
            return sum(counts) / (time.monotonic() - start)

    return asyncio.run(measure())


def main() -> None:
    for name in [name for name in os.environ if name.startswith(("LANGSMITH_", "LANGCHAIN_"))]:
        del os.environ[name]
    os.environ["LANGSMITH_TRACING"] = "false"
    directory, seconds = Path(sys.argv[1]), float(sys.argv[2])
    ways = [
        ("1 thread", partial(in_threads, 1)),
        ("8 threads", partial(in_threads, 8)),
        ("8 tasks", partial(in_tasks, 8)),
        ("64 tasks", partial(in_tasks, 64)),
        ("a process per core", partial(in_processes, os.cpu_count() or 1)),
    ]
    # "async" is its default. "exit" writes least, and still has the pause on disk when it returns.
    durabilities: list[Durability] = ["async", "exit"]
    for durability in durabilities:
        for name, measure in ways:
            rate = measure(durability, directory / f"{uuid.uuid4().hex}.db", seconds)
            print(json.dumps([f"{name}, durability {durability}", rate]), flush=True)


if __name__ == "__main__":
    main()

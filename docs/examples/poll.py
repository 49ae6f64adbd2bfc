"""Asks before a refund, over plain HTTP. Needs ASKFIRST_URL and ASKFIRST_KEY."""

import json
import os
import sys
import urllib.request
import uuid
from typing import Any


def decide(call: dict[str, Any]) -> dict[str, Any]:
    """Sends the call until it is decided. An error raises, so it is never a yes."""
    url = os.environ["ASKFIRST_URL"].rstrip("/") + "/v1/asks"
    headers = {
        "Authorization": "Bearer " + os.environ["ASKFIRST_KEY"],
        "Content-Type": "application/json",
        "Idempotency-Key": str(uuid.uuid4()),
    }
    body = {**call, "wait": 0}  # the first reply comes at once, with the link
    while True:
        request = urllib.request.Request(url, json.dumps(body).encode(), headers)
        with urllib.request.urlopen(request, timeout=60) as response:
            reply: dict[str, Any] = json.load(response)
        if reply["status"] != "awaiting_approval":
            return reply
        if reply["ask"]["id"] != body.get("ask_id"):
            print("Please answer:", reply["ask"]["url"], flush=True)
        body = {**call, "wait": 25, "ask_id": reply["ask"]["id"]}


decision = decide({"kind": "tool", "tool": "refund", "args": {"order": 42}})
if decision["status"] != "approved":
    sys.exit(decision["message"])
print("Refunding order", decision["args"]["order"])

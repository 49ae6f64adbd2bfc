"""Gates one call through AAP. Needs `pip install agentapprovalprotocol`."""

import os
import uuid

from agentapprovalprotocol import Call, Client, Deny, Gate

gate = Gate(Client(f"{os.environ['ASKFIRST_URL']}/aap", os.environ["ASKFIRST_KEY"]))
call = Call(key=str(uuid.uuid4()), tool="refund", arguments={"order": 42})

with gate.guard(call) as verdict:
    if verdict:
        print("Refunding order 42")
    elif isinstance(verdict, Deny):
        print(verdict.reason)

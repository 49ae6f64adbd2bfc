"""The packages' types, compared with the server's /openapi.json.

Each type is brought to a shape: "string", "number", "boolean", "any", {"words"}, {"items"}, or
{"fields", "required"}.
"""

import dataclasses
import importlib
import json
import subprocess
import types
import typing
from collections.abc import Sequence

import pytest
from server import ROOT

# What a package may leave out of a reply, since it is for the rater, the toolbox or a hook.
NOT_READ = {"kind", "opened", "replayed", "verdict"}


def shape_of_schema(schema, schemas):
    if "$ref" in schema:
        return shape_of_schema(schemas[schema["$ref"].rsplit("/")[-1]], schemas)
    if "oneOf" in schema:
        kept = [it for it in schema["oneOf"] if it.get("type") != "null"]
        return shape_of_schema(kept[0], schemas) if len(kept) == 1 else "any"
    if "allOf" in schema:
        parts = [shape_of_schema(it, schemas) for it in schema["allOf"]]
        fields = {name: field for it in parts for name, field in it["fields"].items()}
        return {"fields": fields, "required": [name for it in parts for name in it["required"]]}
    if "enum" in schema:
        return {"words": sorted(schema["enum"])}
    kinds = schema.get("type", "any")
    kind = kinds if isinstance(kinds, str) else next(it for it in kinds if it != "null")
    if kind == "array":
        return {"items": shape_of_schema(schema["items"], schemas)}
    if "properties" in schema:
        fields = {name: shape_of_schema(it, schemas) for name, it in schema["properties"].items()}
        return {"fields": fields, "required": schema.get("required", [])}
    return {"integer": "number", "object": "any"}.get(kind, kind)


def shape_of_annotation(annotation):
    origin, args = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (types.UnionType, typing.Union):
        (only,) = (it for it in args if it is not types.NoneType)
        return shape_of_annotation(only)
    if origin is typing.Literal:
        return {"words": sorted(args)}
    if origin is Sequence:
        return {"items": shape_of_annotation(args[0])}
    if typing.is_typeddict(annotation):
        required = annotation.__required_keys__
    elif dataclasses.is_dataclass(annotation):
        required = [
            it.name for it in dataclasses.fields(annotation) if it.default is dataclasses.MISSING
        ]
    else:
        return {str: "string", float: "number", bool: "boolean", typing.Any: "any"}[annotation]
    hints = typing.get_type_hints(annotation)
    fields = {name: shape_of_annotation(it) for name, it in hints.items() if name != "error"}
    return {"fields": fields, "required": list(required)}


def differences(ours, theirs, place, is_sent):
    """Where a package's shape says what the server's does not. It may have fewer fields."""
    if ours == "any" and theirs != "absent":
        return
    if isinstance(ours, dict) and "fields" in ours and "fields" in theirs:
        needed, promised = (theirs, ours) if is_sent else (ours, theirs)
        yield from (
            f"{place}.{it} may be absent"
            for it in needed["required"]
            if it not in promised["required"]
        )
        for name, field in ours["fields"].items():
            yield from differences(
                field, theirs["fields"].get(name, "absent"), f"{place}.{name}", is_sent
            )
    elif isinstance(ours, dict) and "items" in ours and "items" in theirs:
        yield from differences(ours["items"], theirs["items"], place, is_sent)
    elif ours != theirs and not (ours == "string" and "words" in theirs and not is_sent):
        yield f"{place} is {ours}, and the server's is {theirs}"


def drift(ours, schemas):
    theirs = {
        name: shape_of_schema(schemas[name], schemas)
        for name in ["Reply", "AskRequest", "CallbackMessage"]
    }
    status = theirs["Reply"]["fields"]["status"]
    status["words"] = sorted([*status["words"], "error"])
    theirs["AskRequest"]["required"] = set(theirs["AskRequest"]["required"]) - {"kind"}
    message = theirs["CallbackMessage"]["fields"]
    callback = {
        "fields": message["data"]["fields"] | {"type": message["type"]},
        "required": [*message["data"]["required"], "type"],
    }
    yield from differences(ours["Reply"], theirs["Reply"], "Reply", False)
    yield from differences(ours["Callback"], callback, "Callback", False)
    for name in ours.keys() - {"Reply", "Callback"}:
        yield from differences(ours[name], theirs["AskRequest"], name, True)
    for name, server in [("Reply", theirs["Reply"]), ("Callback", callback)]:
        unknown = server["fields"].keys() - ours[name]["fields"].keys() - NOT_READ
        yield from (f"{name}.{it} is new" for it in unknown)


def python_shapes(project):
    sdk = importlib.import_module("askfirst")
    return {
        name: shape_of_annotation(getattr(sdk, name))
        for name in ["Reply", "Callback", "ToolOptions"]
    }


def typescript_shapes(project):
    command = project.command(ROOT / "tests/outside/sdk_shapes.ts")
    names = ["ReplyFields", "Callback", "ToolOptions", "QuestionOptions"]
    shapes = json.loads(subprocess.check_output([*command, *names], cwd=project.path))
    assert sorted(shapes) == sorted(names)
    shapes["Reply"] = shapes.pop("ReplyFields")
    shapes["Reply"]["fields"]["args"] = "any"  # Its type is the caller's.
    return shapes


@pytest.mark.parametrize("shapes", [python_shapes, typescript_shapes])
def test_the_types_are_the_servers(server, project, shapes):
    ours, schemas = shapes(project), server.api("GET", "/openapi.json")["components"]["schemas"]
    assert list(drift(ours, schemas)) == []

    schemas["Status"]["enum"].append("deferred")
    schemas["Reply"]["properties"]["votes"] = {"type": "integer"}
    schemas["AskRequest"]["properties"]["ttl"] = {"type": "string"}
    del schemas["CallbackData"]["properties"]["session"]
    found = " ".join(drift(ours, schemas))
    for place in ["Reply.status", "Reply.votes", "ToolOptions.ttl", "Callback.session"]:
        assert place in found

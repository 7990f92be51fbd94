"""Holds the API's replies against its OpenAPI file."""

import json

import jsonschema

from support.program import ROOT

SPEC = json.loads((ROOT / "web/assets/openapi.json").read_text())


def closed(schema):
    """So that a key which the file does not describe fails too."""
    return {**schema, "additionalProperties": False} if "properties" in schema else schema


def check_reply(path, reply):
    """`path` is as the file has it, with its placeholders."""
    schema = SPEC["paths"][path]["get"]["responses"]["200"]["content"]["application/json"]["schema"]
    components = {"schemas": {name: closed(each) for name, each in SPEC["components"]["schemas"].items()}}
    jsonschema.Draft202012Validator(
        {**schema, "components": components} if reply.status == 200 else components["schemas"]["Error"]
    ).validate(reply.json)

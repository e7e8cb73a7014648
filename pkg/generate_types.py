"""Writes the packages' TypeScript and Python types from docs/lines.schema.json.

With --check it writes nothing, and fails if a file differs from what it would write.

Each object and each enum of the schema becomes a named type, and everything else is spelt out
where it is used. A named type never includes null: a field that can be null says so itself.
"""

import json
import sys
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

Schema = Mapping[str, Any]

ROOT = Path(__file__).resolve().parent.parent
NOTICE = "Generated from docs/lines.schema.json by `make types`. Do not edit."
COMMENT_WIDTH = 88
# The generator refuses any other keyword, since ignoring one could make a type wrong.
KNOWN_KEYWORDS = {
    *("$ref", "oneOf", "anyOf", "const", "enum", "type", "description", "minimum", "maximum"),
    *("properties", "required", "additionalProperties", "items"),
}


@dataclass
class Field:
    name: str
    type: str
    is_required: bool
    doc: str


class Language(ABC):
    """The syntax of one language. The strings are templates for `str.format`."""

    path: str
    header: str
    scalars: ClassVar[Mapping[str, str]]
    literal: str
    array: str
    mapping: str

    @abstractmethod
    def record(self, name: str, doc: str, fields: Sequence[Field]) -> str: ...

    @abstractmethod
    def enum(self, name: str, doc: str, literals: Sequence[str]) -> str: ...

    @abstractmethod
    def union(self, name: str, doc: str, members: Sequence[str]) -> str: ...


class TypeScript(Language):
    path = "pkg/npm/src/lines.ts"
    header = f"// {NOTICE}\n"
    scalars: ClassVar = {
        "string": "string",
        "integer": "number",
        "number": "number",
        "boolean": "boolean",
        "null": "null",
    }
    literal = "{}"
    array = "Array<{}>"
    mapping = "Partial<Record<string, {}>>"

    def record(self, name: str, doc: str, fields: Sequence[Field]) -> str:
        body = ""
        for field in fields:
            mark = "" if field.is_required else "?"
            body += f"{self.comment(field.doc)}{field.name}{mark}: {field.type};\n"
        return f"{self.comment(doc)}export interface {name} {{\n{textwrap.indent(body, '  ')}}}\n"

    def enum(self, name: str, doc: str, literals: Sequence[str]) -> str:
        return self.union(name, doc, literals)

    def union(self, name: str, doc: str, members: Sequence[str]) -> str:
        body = "".join(f"\n  | {member}" for member in members)
        return f"{self.comment(doc)}export type {name} ={body};\n"

    def comment(self, doc: str) -> str:
        text = "\n * ".join(textwrap.wrap(doc.replace("*/", r"*\/"), COMMENT_WIDTH))
        return f"/** {text} */\n" if text else ""


class Python(Language):
    path = "pkg/python/ctxtrace/lines.py"
    header = (
        f'# {NOTICE}\n# fmt: off\n"""The types of the lines that ctxtrace prints."""\n\n'
        "from typing import Literal, TypeAlias, TypedDict\n"
    )
    scalars: ClassVar = {
        "string": "str",
        "integer": "int",
        "number": "float",
        "boolean": "bool",
        "null": "None",
    }
    literal = "Literal[{}]"
    array = "list[{}]"
    mapping = "dict[str, {}]"

    def record(self, name: str, doc: str, fields: Sequence[Field]) -> str:
        required = [field for field in fields if field.is_required]
        optional = [field for field in fields if not field.is_required]
        if not optional:
            return self.typed_dict(f"{name}(TypedDict)", doc, required)
        # Python 3.10 has no NotRequired, so the required fields go in a base class.
        base = self.typed_dict(f"_{name}(TypedDict)", f"The required fields of {name}", required)
        return base + "\n" + self.typed_dict(f"{name}(_{name}, total=False)", doc, optional)

    def typed_dict(self, head: str, doc: str, fields: Sequence[Field]) -> str:
        body = self.docstring(doc)
        for field in fields:
            body += f"{field.name}: {field.type}\n{self.docstring(field.doc)}"
        return f"class {head}:\n{textwrap.indent(body, '    ')}"

    def enum(self, name: str, doc: str, literals: Sequence[str]) -> str:
        body = "".join(f"    {literal},\n" for literal in literals)
        return f"{name}: TypeAlias = Literal[\n{body}]\n{self.docstring(doc)}"

    def union(self, name: str, doc: str, members: Sequence[str]) -> str:
        body = "\n    | ".join(members)
        return f"{name}: TypeAlias = (\n    {body}\n)\n{self.docstring(doc)}"

    def docstring(self, doc: str) -> str:
        # JSON's escapes for quotes and backslashes are also Python's.
        text = "\n".join(textwrap.wrap(json.dumps(doc)[1:-1], COMMENT_WIDTH))
        return f'"""{text}"""\n' if text else ""


class Module:
    """Translates the schema into one language. Each type is declared before its first use."""

    def __init__(self, schema: Schema, language: Language) -> None:
        self.schema = schema
        self.language = language
        self.declarations: dict[str, str] = {}

    def text(self) -> str:
        kinds = [self.type_of(kind, "") for kind in self.schema["oneOf"]]
        self.declare("Line", self.language.union("Line", self.schema["description"], kinds))
        return "\n".join([self.language.header, *self.declarations.values()])

    def type_of(self, node: Schema, name: str) -> str:
        """Returns the type of a node. If it needs a declaration, that is made under `name`."""
        if unknown := node.keys() - KNOWN_KEYWORDS:
            sys.exit(f"{name}: cannot translate {sorted(unknown)}")
        if "$ref" in node:
            key = node["$ref"].removeprefix("#/$defs/")
            is_line = any(kind["$ref"] == node["$ref"] for kind in self.schema["oneOf"])
            suffix = "Line" if is_line else ""
            return self.type_of(self.schema["$defs"][key], camel_case(key) + suffix)
        if "const" in node:
            return self.language.literal.format(json.dumps(node["const"]))
        if choices := node.get("oneOf") or node.get("anyOf"):
            return " | ".join(self.type_of(choice, name) for choice in choices)
        if "enum" in node:
            literals = [json.dumps(value) for value in node["enum"] if value is not None]
            self.declare(name, self.language.enum(name, self.doc_of(node), literals))
            return f"{name} | {self.language.scalars['null']}" if None in node["enum"] else name
        json_types = node["type"] if isinstance(node["type"], list) else [node["type"]]
        return " | ".join(self.translate(json_type, node, name) for json_type in json_types)

    def translate(self, json_type: str, node: Schema, name: str) -> str:
        if json_type == "array":
            return self.language.array.format(self.type_of(node["items"], f"{name}Entry"))
        if json_type != "object":
            return self.language.scalars[json_type]
        if "properties" not in node:
            value_type = self.type_of(node["additionalProperties"], f"{name}Value")
            return self.language.mapping.format(value_type)
        fields = []
        for key, value in node["properties"].items():
            field_type = self.type_of(value, name.removesuffix("Line") + camel_case(key))
            fields.append(Field(key, field_type, key in node["required"], self.doc_of(value)))
        self.declare(name, self.language.record(name, self.doc_of(node), fields))
        return name

    def doc_of(self, node: Schema) -> str:
        """Returns the description of a node, or else that of the definition that it refers to."""
        if "description" not in node and "$ref" in node:
            return self.doc_of(self.schema["$defs"][node["$ref"].removeprefix("#/$defs/")])
        return str(node.get("description", ""))

    def declare(self, name: str, text: str) -> None:
        if self.declarations.setdefault(name, text) != text:
            sys.exit(f"two parts of the schema would both be named {name}")


def camel_case(key: str) -> str:
    return key.title().replace("_", "")


def main(arguments: Sequence[str]) -> None:
    if arguments not in ([], ["--check"]):
        sys.exit("usage: generate_types.py [--check]")
    schema = json.loads((ROOT / "docs/lines.schema.json").read_text("utf-8"))
    for language in (TypeScript(), Python()):
        text = Module(schema, language).text()
        path = ROOT / language.path
        if not arguments:
            path.write_text(text, "utf-8", newline="\n")
        elif path.read_text("utf-8") != text:
            sys.exit(f"{language.path} differs from the schema: run `make types`")


if __name__ == "__main__":
    main(sys.argv[1:])

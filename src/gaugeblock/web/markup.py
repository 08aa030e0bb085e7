"""Users' text as a tree that the page builds node by node, so that none of it is ever HTML."""

import re
from collections.abc import Iterator
from itertools import accumulate, groupby
from typing import NamedTuple, TypeAlias

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from pygments.lexers import get_lexer_by_name
from pygments.token import Token, is_token_subtype

from gaugeblock.checks import PYTHON
from gaugeblock.checks.sql.reply import is_query
from gaugeblock.core.cases import Case

LONGEST_FORMATTED = 50_000
_LONGEST_HIGHLIGHTED = 10_000
_DEEPEST_EMPHASIS = 10

# Links, images, entities and escapes stay as they were written, so nothing hides behind one.
_RULES = ["code", "fence", "heading", "hr", "list", "table", "backticks", "emphasis", "newline"]
_MARKDOWN = MarkdownIt("zero").enable([*_RULES, "blockquote"])
_WITH_PYTHON_PROMPTS = MarkdownIt("zero").enable(_RULES)
# An output must not pick among hundreds of lexers, some of which take minutes on odd text.
_LANGUAGE = re.compile(
    r"bash|sh|shell|c|cpp|c\+\+|csharp|c#|css|diff|go|html|java|javascript|js|json|kotlin|php"
    r"|python3?|py|r|ruby|rust|scala|sql|swift|toml|typescript|ts|xml|yaml"
)
_BARE_JSON = re.compile(r'\s*(?:\[\s*)?\{\s*"')
_BARE_BRACES = re.compile(r"\) ?\{$", re.M)
_INKS = {
    Token.Comment: "comment",
    Token.Keyword: "keyword",
    Token.Operator.Word: "keyword",
    Token.String: "string",
    Token.Number: "number",
    Token.Name.Function: "name",
    Token.Name.Class: "name",
    Token.Name.Builtin: "name",
    Token.Name.Tag: "name",
}
# These two read back what tables/chat.py writes.
_TURN = re.compile(r"(?:\A|\n\n)(User|Assistant|System|Tool): ")
_ASIDE = re.compile(
    r"^\[(tool call|tool result|user|system): (.*?)(?:\](?=\n(?![ \t\]},])|\Z)|\Z)", re.M | re.S
)


class Element(NamedTuple):
    tag: str
    style: str
    children: list["Node"]


Node: TypeAlias = Element | str


def formatted(text: str) -> list[Node] | None:
    """None if it is too long, or if formatting would lose a letter or a digit of it."""
    if len(text) > LONGEST_FORMATTED:
        return None
    nodes = list(_chat(text) if _TURN.match(text) else _steps(text))
    return nodes if _letters(nodes) == _letters([text]) else None


def _letters(nodes: list[Node]) -> int:
    return sum(
        sum(map(str.isalnum, node)) if isinstance(node, str) else _letters(node.children)
        for node in nodes
    )


def _captioned(style: str, caption: str, body: list[Node]) -> Element:
    return Element("div", style, [Element("div", "caption", [caption]), *body])


def _chat(text: str) -> Iterator[Node]:
    parts = _TURN.split(text)
    for role, said in zip(parts[1::2], parts[2::2], strict=True):
        yield _captioned(f"turn {role.lower()}", role, list(_steps(said)))


def _steps(text: str) -> Iterator[Node]:
    first, *rest = _ASIDE.split(text)
    yield from _passage(first)
    for kind, body, after in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        yield _captioned("turn tool", kind, [_code(body, _bare_language(body))])
        yield from _passage(after)


def _passage(text: str) -> list[Node]:
    if language := _bare_language(text):
        return [_code(text, language)]
    # Alone on its line, “- 5” or “> 5” is an answer, not a list or a quotation.
    is_one_line = "\n" not in text.strip()
    parser = _WITH_PYTHON_PROMPTS if ">>> " in text else _MARKDOWN
    tokens = parser.parseInline(text.strip()) if is_one_line else parser.parse(text)
    depths = accumulate(inner.nesting for token in tokens for inner in token.children or ())
    if max(depths, default=0) > _DEEPEST_EMPHASIS:
        return [Element("p", "", [text])]
    nodes = _children(SyntaxTreeNode(tokens))
    return [Element("p", "", nodes)] if is_one_line and nodes else nodes


def _bare_language(text: str) -> str:
    """Code with no fence, which Markdown would rob of its indents and its stars."""
    if _BARE_JSON.match(text):
        return "json"
    if "```" in text:
        return ""
    if PYTHON.suits(Case("", (text,))):
        return "python"
    return "sql" if is_query(text.strip()) else "js" if _BARE_BRACES.search(text) else ""


def _code(text: str, language: str) -> Element:
    text = text.strip("\n")
    if len(text) > _LONGEST_HIGHLIGHTED or not _LANGUAGE.fullmatch(language):
        return Element("pre", "", [text])
    inked = (
        (next((ink for kind, ink in _INKS.items() if is_token_subtype(token, kind)), ""), piece)
        for _, token, piece in get_lexer_by_name(language).get_tokens_unprocessed(text + "\n")
    )
    runs = groupby(inked, key=lambda pair: pair[0])
    return Element("pre", "", [Element("span", k, ["".join(p for _, p in run)]) for k, run in runs])


def _children(parent: SyntaxTreeNode) -> list[Node]:
    nodes: list[Node] = []
    for node in parent.children:
        match node.type:
            case "text":
                nodes.append(node.content)
            case "softbreak" | "hardbreak":
                nodes.append("\n")
            case "code_inline":
                nodes.append(Element("code", "", [node.content]))
            case "fence" | "code_block":
                code = _code(node.content, node.info.strip().lower())
                nodes.append(_captioned("fence", node.info, [code]))
            case "list_item":
                mark = Element("span", "mark", [node.info + node.markup if node.info else "•"])
                nodes.append(Element("li", "", [mark, Element("div", "", _children(node))]))
            case "heading":
                nodes.append(Element("p", f"heading {node.tag}", _children(node)))
            case "em" | "strong" if _is_no_emphasis(node.markup, nodes):
                nodes += [node.markup, *_children(node), node.markup]
            case "inline":
                nodes += _children(node)
            case _:
                nodes.append(Element(node.tag, "", _children(node)))
    return nodes


def _is_no_emphasis(markup: str, before: list[Node]) -> bool:
    """As in `2*3*4` and `__init__`."""
    last = before[-1][-1:] if before and isinstance(before[-1], str) else ""
    return markup == "__" or bool(re.match(r"[A-Za-z0-9)\]]", last))

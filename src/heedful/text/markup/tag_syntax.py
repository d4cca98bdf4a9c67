"""What is surely a tag of HTML or BBCode: "<so alone>" and "[sigh]" are somebody's words."""

# ruff: noqa: SIM905
import re
from collections.abc import Iterator

BLOCKS = frozenset(
    "address article aside blockquote body center dd details div dl dt figcaption figure footer h1 h2 h3 h4 h5 h6 "
    "head header hr html li main nav ol p pre section summary table tbody tfoot thead title tr ul "
    "* indent left list quote right".split()
)
MEDIA = frozenset("attach attachment attachimg audio embed iframe img media object video youtube".split())
SPACED = MEDIA | {"td", "th"}
_HTML = (BLOCKS | SPACED) - {"left", "right", "list", "attach", "attachment", "media", "youtube"} | frozenset(
    "a abbr b big br cite code del em font i ins kbd mark o:p picture q s script small source span spoiler strike "
    "strong style sub sup svg tt u wbr".split()
)
_BBCODE = (BLOCKS | SPACED) | frozenset(
    "align b backcolor br code color email font highlight i icode ispoiler s size spoiler strike sub sup u url "
    "user".split()
)
# Any other name is a tag only with attributes or an end tag: "<small>" and "[left]" may be words.
_HTML_ALONE = frozenset("b blockquote br dd div dt em hr html i img li ol p s span td th tr u ul wbr".split())
_BBCODE_ALONE = frozenset({"*", "br", "hr", "quote"})

_BARE_ATTRIBUTE = (
    "allowfullscreen|alt|autoplay|checked|controls|disabled|download|itemscope|loop|muted|open|data-[a-z-]++"
)
_ATTRIBUTE = rf"""\s++(?:[a-z][\w:.-]*+ *+= *+(?:"[^"]*+"|'[^']*+'|[^\s<>"']++)|(?:{_BARE_ATTRIBUTE})\b)"""
_TAG = re.compile(
    rf"<(?P<html_end>/?)(?P<html>[a-z][a-z0-9:-]*+)(?P<attributes>(?>(?:{_ATTRIBUTE}){{0,30}}))\s*+/?>"
    r"|\[(?P<bbcode_end>/?)(?P<bbcode>[a-z]++[1-6]?|\*)"
    r'(?P<value>(?:=| ++[a-z_]++=)(?>(?:"[^"\n]{0,200}+"|[^\[\]\n"]++|"){0,20}))?\](?!\((?:https?:|/))'
    r"|<!(?:--(?>(?:[^<-]++|<(?!!--)|-(?!->))*)--|doctype[^<>]*+)>"
)
_HTML_END = re.compile(r"</([\w:]++)")
_BBCODE_END = re.compile(r"\[/(\w++)\]")


def tags_in(text: str) -> Iterator[tuple[str, re.Match[str]]]:
    """Each tag with its name, which is empty for a comment."""
    html_tags = _HTML_ALONE.union(_HTML_END.findall(text))
    bbcode_tags = _BBCODE_ALONE.union(_BBCODE_END.findall(text))
    for tag in _TAG.finditer(text):
        if name := tag["html"]:
            if name in _HTML:
                is_tag = name in html_tags or "=" in tag["attributes"]
            else:  # a forum's own element
                is_tag = '="' in tag["attributes"] or (name in html_tags and "-" in name)
                name = "span"
        elif name := tag["bbcode"]:
            is_tag = name in _BBCODE and (name in bbcode_tags or bool(tag["value"]))
        else:
            name, is_tag = "", True
        if is_tag:
            yield name, tag

"""A reply as a notebook shows it. Its text stays text: as Markdown it could load an image."""

from collections.abc import Iterator, Sequence
from html import escape
from itertools import groupby
from operator import attrgetter
from typing import TYPE_CHECKING

from cuegraph.state.steps import Step

if TYPE_CHECKING:
    from cuegraph.state.reply import Reply

_GOOD, _NEUTRAL, _BAD = "#14958a", "#8a9694", "#d9483b"
_COLOURS = {"ok": _GOOD, "failed": _BAD, "timed_out": _BAD, "unknown": _BAD}
_CELL = "padding:2px 12px 2px 0;text-align:left;white-space:nowrap"


def as_html(reply: Reply) -> str:
    calls = reply.usage.model_calls
    notes = [reply.status, f"{calls} model call{'s' * (calls != 1)}", reply.error]
    notes += [str(source.without_folder()) for source in reply.sources]
    options = "".join(
        f'<span style="display:inline-block;margin:6px 6px 0 0;padding:1px 10px;'
        f'border:1px solid {_GOOD};border-radius:12px">{escape(option)}</span> '
        for option in (reply.question.options if reply.question else ())
    )
    return (
        f'<div class="tex2jax_ignore mathjax_ignore" style="max-width:760px;padding-left:12px;'
        f'border-left:3px solid {_BAD if reply.status == "failed" else _GOOD}">'
        f'<div style="white-space:pre-wrap">{escape(reply.text)}</div>{options}'
        f'<div style="margin:6px 0;font-size:12px;opacity:.7">'
        f"{escape(' · '.join(filter(None, notes)))}</div>"
        f'<table style="margin:0;table-layout:auto;font-size:12px;border-collapse:collapse">'
        f"{''.join(_rows(reply.steps))}</table></div>"
    )


def _rows(steps: Sequence[Step]) -> Iterator[str]:
    """A bar for each step, from the first one's start to the last one's end."""
    begin = min((step.started for step in steps), default=0)
    span = max((step.started + step.seconds - begin for step in steps), default=0) or 1
    for _, together in groupby(sorted(steps, key=attrgetter("group")), attrgetter("group")):
        group = list(together)
        priorities = ", ".join(map(str, sorted({step.priority for step in group})))
        title = f"priority {priorities}" + f"<br>{len(group)} in parallel" * (len(group) > 1)
        head = f'<th rowspan="{len(group)}" style="{_CELL};font-weight:normal">{title}</th>'
        for step in group:
            rule = "border-top:1px solid #8a969455" if head else "border:0"
            yield f'<tr style="background:none;{rule}">{head}{_cells(step, begin, span)}</tr>'
            head = ""


def _cells(step: Step, begin: float, span: float) -> str:
    bar = (
        f'<div style="width:240px"><div style="margin-left:{(step.started - begin) / span:.1%};'
        f"width:{step.seconds / span:.1%};min-width:3px;height:10px;border-radius:3px;"
        f'background-color:{_COLOURS.get(step.outcome, _NEUTRAL)}"></div></div>'
    )
    tool = f'<b title="{escape(str(step.arguments)[:300])}">{escape(step.tool)}</b>'
    cells = [tool, bar, f"{step.seconds * 1000:,.1f} ms", escape(step.outcome)]
    return "".join(f'<td style="{_CELL}">{cell}</td>' for cell in cells)

// A stored turn, as both the chat page and the console show it.

import { button, element } from "./dom.js";
import { link, renderMarkdown } from "./markdown.js";
import { label, labels } from "./settings.js";

const MOST_STEPS = 12;

/** A turn by staff has a name in place of the message. */
export function turnView(turn) {
  const { status, text, steps, question, sources, cause } = turn.reply;
  const confirms = question?.field === null && text.endsWith(question.text);
  const prose = confirms ? text.slice(0, -question.text.length) : text;
  const passages = sources.map(sourceView);
  const markdown = renderMarkdown(prose, {
    literals: steps.flatMap((step) => stringsIn(step.arguments)),
    decorate: (words) => withCitations(words, passages),
  });
  const dataset = { status, action: turn.action ?? "" };
  return element("article", { className: "turn", ariaBusy: "false", dataset }, [
    turn.by === null && said(turn.message),
    element("div", { className: "reply" }, [
      turn.by !== null && element("p", { className: "by", dir: "auto" }, [byline(turn)]),
      element("ul", { className: "steps", ariaLabel: labels.steps }, grouped(steps).map(stepView)),
      element("div", { className: "text" }, [markdown]),
      labels[cause] && element("p", { className: "cause" }, [labels[cause]]),
      // What the user agrees to is plain text, so that each value is exactly as it will be used.
      confirms && element("p", { className: "confirmation", dir: "auto" }, [question.text]),
      element("div", { className: "sources", role: "group", ariaLabel: labels.sources }, passages),
    ]),
  ]);
}

export function said(message) {
  return element("p", { className: "said", dir: "auto" }, [message]);
}

export function stepView({ tool, title, outcome, status, reason, count }) {
  const name = (title || tool.replaceAll("_", " ")) + (count > 1 ? ` ×${count}` : "");
  const note = outcome === "running" ? status : labels[`step_${outcome}`];
  return element("li", { title: reason ?? "", dataset: { outcome } }, [
    name,
    note && element("span", {}, [note]),
  ]);
}

/** Many steps of one kind are shown as one. */
export function grouped(steps) {
  if (steps.length <= MOST_STEPS) return steps;
  const groups = Map.groupBy(steps, (step) => `${step.tool} ${step.outcome}`);
  return Array.from(groups.values(), (group) => ({ ...group[0], count: group.length }));
}

/** Brings a node's children in line with a list of turns, which only grows unless it is erased. */
export function showTurns(parent, turns, make = turnView) {
  if (parent.firstTurn !== turns[0]) parent.replaceChildren();
  parent.firstTurn = turns[0];
  parent.append(...turns.slice(parent.children.length).map((turn) => make(turn)));
}

function byline({ by, action }) {
  if (action === "approve") return label("approved_by", { name: by });
  if (action === "reject") return label("rejected_by", { name: by });
  return by ? `${labels.staff} · ${by}` : labels.staff;
}

/** A source with a quote opens to it. */
function sourceView({ source, page, title, section, quote }, place) {
  const name = page === null ? source : `${source}, ${label("page", { number: page })}`;
  if (!quote) return element("cite", {}, [link(source, [name])]);
  const number = element("b", {}, [`${place + 1}`]);
  const ontoggle = ({ target }) => target.open && target.scrollIntoView({ block: "nearest" });
  return element("details", { ontoggle }, [
    element("summary", {}, [number, element("cite", {}, [name])]),
    element("blockquote", { dir: "auto", tabIndex: 0 }, [
      element("strong", {}, [link(source, [[title, section].filter(Boolean).join(" › ") || name])]),
      quote,
    ]),
  ]);
}

/** Each "[1]" becomes a button that opens that source. */
function withCitations(words, passages) {
  return words.split(/(\[\d{1,3}\])/).map((part, place) => {
    const number = part.slice(1, -1);
    const passage = place % 2 && passages[number - 1];
    if (passage?.localName !== "details") return part;
    const open = () => {
      passage.open = true;
      passage.firstChild.focus();
    };
    return button(part, open, { className: "citation", ariaLabel: label("source", { number }) });
  });
}

function stringsIn(value) {
  if (typeof value === "string") return [value];
  return Object.values(value ?? {}).flatMap(stringsIn);
}

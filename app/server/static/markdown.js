// The Markdown that models and tools write, as DOM nodes. HTML stays text, and no image is loaded.

import { element } from "./dom.js";

const MAX_DEPTH = 8;
const FENCE = /^\s*(`{3,}(?=[^`]*$)|~{3,})/;
const HEADING = /^(#{1,6}) +(.*)/;
const RULE = /^ {0,3}(?:-[- ]{2,}|\*[* ]{2,}|_{3,})$/;
const ITEM = /^( *)(?:[-*+]|(\d{1,9})[.)]) +/;
const QUOTE = /^ {0,3}> ?/;
const TABLE_RULE = /^(?=.*\|)(?=.*-)[ |:-]+$/;

// Each span's length is bounded, so unclosed marks cannot make the search quadratic.
const INLINE = new RegExp(
  [
    /\\(?<escaped>[!-/:-@[-`{-~])/,
    /(?<ticks>`{1,3})(?<code>[^`].{0,500}?)\k<ticks>/,
    /!?\[(?<label>[^[\]]{0,300})\]\((?<target>(?:[^\s()]|\([^\s()]{0,100}\)){1,2000})(?: "[^"]{0,200}")?\)/,
    /(?<url>https?:\/\/[^\s<>"]{0,2000}[^\s<>"'.,;:!?)*_])/,
    /(?<bold>\*\*|(?<!\w)__)(?<strong>\S(?:.{0,500}?\S)??)\k<bold>(?![*_])/,
    /(?<![\w*])(?<slant>[*_])(?<em>[^\s*_](?:.{0,500}?[^\s*_])??)\k<slant>(?![\w*])/,
    /~~(?<del>\S.{0,500}?)~~/,
  ]
    .map((part) => part.source)
    .join("|"),
  "g",
);

export function renderMarkdown(text) {
  const fragment = document.createDocumentFragment();
  for (const node of blocks(text.split(/\r?\n/), 0)) fragment.append(node);
  return fragment;
}

/** A link if the address is one that a click may safely open, and otherwise just its text. */
export function link(address, children) {
  if (!/^(https?:\/\/|mailto:)/i.test(address)) return element("span", {}, children);
  const properties = { href: address, title: address, target: "_blank", rel: "noopener noreferrer" };
  return element("a", properties, children);
}

function* blocks(lines, depth) {
  if (depth > MAX_DEPTH) return yield element("p", {}, [lines.join("\n")]);
  let at = 0;
  const take = (belongs) => {
    const start = at++;
    while (at < lines.length && belongs(lines[at])) at++;
    return lines.slice(start, at);
  };
  const startsTable = () => lines[at].includes("|") && TABLE_RULE.test(lines[at + 1] ?? "");

  while (at < lines.length) {
    const line = lines[at];
    let match;
    if (!line.trim()) {
      at++;
    } else if ((match = FENCE.exec(line))) {
      const code = take((next) => !next.trim().startsWith(match[1])).slice(1);
      at++;
      yield element("pre", {}, [element("code", {}, [code.join("\n")])]);
    } else if ((match = HEADING.exec(line))) {
      at++;
      yield element(`h${Math.min(match[1].length + 1, 6)}`, {}, inline(match[2]));
    } else if (RULE.test(line)) {
      at++;
      yield element("hr");
    } else if (QUOTE.test(line)) {
      const quoted = take((next) => QUOTE.test(next)).map((next) => next.replace(QUOTE, ""));
      yield element("blockquote", {}, blocks(quoted, depth + 1));
    } else if ((match = ITEM.exec(line))) {
      const sameKind = (next) => ITEM.test(next) && !ITEM.exec(next)[2] === !match[2];
      yield list(take((next) => !next.trim() || next.startsWith("  ") || sameKind(next)), depth);
    } else if (startsTable()) {
      yield table(take((next) => next.includes("|")));
    } else {
      const breaks = (next) => [FENCE, HEADING, RULE, QUOTE, ITEM].some((it) => it.test(next));
      const words = take((next) => next.trim() && !breaks(next) && !startsTable());
      yield element("p", {}, inline(words.join("\n")));
    }
  }
}

function list(lines, depth) {
  const [, indent, first] = ITEM.exec(lines[0]);
  const items = [];
  for (const line of lines) {
    const match = ITEM.exec(line);
    if (match && match[1].length < indent.length + 2) {
      items.push({ marker: match[0], number: match[2], lines: [line.slice(match[0].length)] });
    } else {
      const item = items.at(-1);
      item.lines.push(line.slice(Math.min(line.search(/\S|$/), item.marker.length)));
    }
  }
  // Each item keeps its own number, unless they all say 1: a number may be a year or a rank.
  const numbered = first && items.some((item) => item.number !== first);
  const nodes = items.map(({ number, lines }) =>
    element("li", numbered && number ? { value: number } : {}, blocks(lines, depth + 1)),
  );
  return first ? element("ol", { start: first }, nodes) : element("ul", {}, nodes);
}

function table([head, , ...body]) {
  const row = (line, tag) => {
    const cells = line.trim().replace(/^\||(?<!\\)\|$/g, "").split(/(?<!\\)\|/);
    return element("tr", {}, cells.map((cell) => element(tag, {}, inline(cell.trim()))));
  };
  return element("table", {}, [
    element("thead", {}, [row(head, "th")]),
    element("tbody", {}, body.map((line) => row(line, "td"))),
  ]);
}

function* inline(text) {
  let at = 0;
  for (const match of text.matchAll(INLINE)) {
    if (match.index > at) yield text.slice(at, match.index);
    yield span(match.groups);
    at = match.index + match[0].length;
  }
  if (at < text.length) yield text.slice(at);
}

function span(found) {
  if (found.escaped) return found.escaped;
  if (found.code) return element("code", {}, [found.code]);
  if (found.url) return link(found.url, [found.url]);
  if (found.target) return link(found.target, found.label ? inline(found.label) : [found.target]);
  const tag = ["strong", "em", "del"].find((name) => found[name]);
  return element(tag, {}, inline(found[tag]));
}

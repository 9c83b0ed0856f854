// Markdown as DOM nodes, from markdown-it's tokens. HTML stays text, and no image is loaded.

import { element } from "./dom.js";
import MarkdownIt from "./vendor/markdown-it.js";

const parser = new MarkdownIt({ linkify: true }).disable(["reference"]); // "[1]: …" is a citation
parser.validateLink = (url) => /^(https?:\/\/|mailto:)/i.test(url);

// Characters for private use stand in for literal values while the text is parsed.
const FIRST_STAND_IN = 0xf0000;
const STAND_IN = /[\u{f0000}-\u{f00ff}]/gu;

/** `literals` are shown exactly, wherever they occur. `decorate` turns plain text into nodes. */
export function renderMarkdown(text, { literals = [], decorate = (it) => [it] } = {}) {
  const kept = literals
    .filter(wouldChange)
    .sort((a, b) => b.length - a.length)
    .slice(0, 256);
  kept.forEach((value, place) => {
    text = text.replaceAll(value, String.fromCodePoint(FIRST_STAND_IN + place));
  });
  const restore = (it) => it.replace(STAND_IN, (c) => kept[c.codePointAt(0) - FIRST_STAND_IN] ?? c);
  const fragment = document.createDocumentFragment();
  const tokens = parser.parse(text, {});
  const isTooDeep = tokens.some(({ level }) => level >= parser.options.maxNesting - 1);
  if (isTooDeep)
    fragment.append(restore(text)); // the parser has left some of it out
  else build(fragment, tokens, { restore, decorate });
  return fragment;
}

/** A link, if the address is a safe one. */
export function link(url, children = []) {
  if (!parser.validateLink(url)) return element("span", {}, children);
  return element("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, children);
}

function wouldChange(value) {
  const tokens = parser.parseInline(value, {})[0]?.children ?? [];
  const hasLink = tokens.some((token) => token.markup === "linkify");
  return !hasLink && !value.includes("\n") && tokens.map((it) => it.content).join("") !== value;
}

function build(root, tokens, options) {
  const open = [root];
  for (const token of tokens.filter((it) => !it.hidden)) {
    const parent = open.at(-1);
    if (token.nesting < 0) open.pop();
    else if (token.nesting > 0) open.push(container(token, parent));
    else if (token.type === "inline") build(parent, token.children, options);
    else parent.append(...leaf(token, options));
  }
}

function container(token, parent) {
  if (token.tag === "a") return parent.appendChild(link(token.attrGet("href")));
  // The page has the only h1.
  const node = element(token.tag === "h1" ? "h2" : token.tag);
  if (token.tag === "li" && token.info) node.value = token.info; // a year must stay that year
  if (token.attrGet("style")) node.style.textAlign = token.attrGet("style").split(":")[1];
  parent.append(token.tag === "table" ? scrolling("div", node) : node);
  return node;
}

function leaf(token, { restore, decorate }) {
  const text = restore(token.content);
  switch (token.type) {
    case "softbreak":
    case "hardbreak":
    case "hr":
      return [element(token.tag)];
    case "code_inline":
      return [element("code", {}, [text])];
    case "fence":
    case "code_block":
      return [scrolling("pre", element("code", {}, [text]))];
    case "image":
      return [link(token.attrGet("src"), [text || token.attrGet("src")])];
    default:
      return decorate(text);
  }
}

/** Wide content scrolls by itself, also from the keyboard. */
function scrolling(tag, content) {
  return element(tag, { className: "wide", tabIndex: 0 }, [content]);
}

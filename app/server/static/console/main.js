// The console: a list, and beside it one of its items. The address is `#section/id`.

import { explain, get } from "../api.js";
import { $, addressed, element, fill, tell } from "../dom.js";
import { Poller } from "../polling.js";
import { showAccount, signIn, startOver } from "../session.js";
import { moment } from "../settings.js";
import { Drafts } from "../storage.js";
import { DocumentPane, offerUploads } from "./documents.js";
import { SECTIONS } from "./sections.js";
import { ThreadPane } from "./thread.js";

const POLL_SECONDS = 2;

const me = await signIn("staff/me");
const drafts = new Drafts(me.id);
const { approvals, handovers, conversations, documents } = SECTIONS;

let name, id, pane, poller;

function open() {
  const [first, ...rest] = addressed().split("/");
  name = Object.hasOwn(SECTIONS, first) ? first : "approvals";
  id = rest.join("/");
  const Pane = name === "documents" ? DocumentPane : ThreadPane;
  pane = id ? new Pane(id, { drafts, refresh }) : null;
  $("pane").replaceChildren(...(pane ? [pane.node] : []));
  poller?.stop();
  poller = new Poller(load, () => POLL_SECONDS, draw);
  draw();
  pane?.node.querySelector("h2").focus();
}

function refresh() {
  return poller.now();
}

/** The two queues are always loaded, for their counts. */
async function load(signal) {
  if ((await get("staff/me", {}, signal)).id !== me.id) return startOver();
  const lists = [...new Set([approvals, handovers, SECTIONS[name]])];
  await Promise.all(lists.map(({ listing }) => listing.load(signal)));
  await pane?.load(signal);
}

function draw() {
  if (poller.error?.code === "not_staff") return startOver();
  const { title, empty, listing, row } = SECTIONS[name];
  const rows = (listing.items ?? []).map((item) => ({ section: name, ...row(item) }));
  Object.assign($("app").dataset, { section: name, open: Boolean(id) });
  $("list-title").textContent = title;
  fill($("list"), rows, rowView);
  rows.forEach((it, place) => {
    $("list").children[place].firstChild.ariaCurrent = it.id === id ? "true" : null;
  });
  tell($("empty"), listing.items?.length === 0 ? empty(me) : null);
  $("more").hidden = !listing.hasMore;
  $("back").href = `#${name}`;
  tell($("problem"), poller.error && explain(poller.error));

  for (const link of $("sections").querySelectorAll("a")) {
    link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  }
  tell($("approvals-count"), countOf(approvals));
  tell($("handovers-count"), countOf(handovers));
  const waiting = [approvals, handovers].flatMap((it) => it.listing.items ?? []).length;
  document.title = `${waiting ? `(${waiting}) ` : ""}${title} · Console`;
  pane?.draw(approvals.listing.items ?? []);
}

function countOf({ listing: { items, hasMore } }) {
  return items?.length ? `${items.length}${hasMore ? "+" : ""}` : null;
}

function rowView(row) {
  return element("li", {}, [
    element("a", { href: `#${row.section}/${encodeURIComponent(row.id)}` }, [
      element("strong", { dir: "auto" }, [row.title || "…"]),
      row.at && moment(row.at),
      element("span", { className: "detail", dir: "auto" }, [row.detail]),
      row.tag && element("span", { className: "tag", dataset: { tag: row.tag } }, [row.tag]),
    ]),
  ]);
}

function filter({ listing }, query) {
  Object.assign(listing, { query, pages: 1 });
  poller.restart();
}

showAccount(me.id);
tell($("roles"), me.roles.join(", "));
offerUploads(refresh);
$("having").onchange = ({ target: { value } }) =>
  filter(conversations, value ? { having: value } : {});
$("containing").oninput = ({ target: { value } }) => filter(documents, { containing: value });
$("more").onclick = () => {
  SECTIONS[name].listing.pages += 1;
  refresh();
};
addEventListener("hashchange", open);
open();

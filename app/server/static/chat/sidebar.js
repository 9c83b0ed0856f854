// The list of the user's chats. On a phone it is a drawer.

import { $, element, fill } from "../dom.js";
import { Listing, Poller } from "../polling.js";
import { moment } from "../settings.js";

const POLL_SECONDS = 15;

export class Sidebar {
  #threads = new Listing("threads");
  #poller;
  #current = null;

  constructor(outbox) {
    this.outbox = outbox;
    const load = (signal) => this.#threads.load(signal);
    const seconds = () => (this.#poller.error ? 3 : POLL_SECONDS);
    this.#poller = new Poller(load, seconds, () => this.show(this.#current));
    // A chat that leaves the outbox must be found in the server's list.
    for (const type of ["remove", "elsewhere"]) outbox.addEventListener(type, () => this.refresh());
    $("more").onclick = () => {
      this.#threads.pages += 1;
      this.refresh();
    };
    $("sidebar").onclick = ({ target }) => target.closest("a") && closeDrawer();
    $("chat").addEventListener("focusin", closeDrawer);
    matchMedia("(width < 48rem)").onchange = closeDrawer;
  }

  refresh() {
    this.#poller.now();
  }

  /** A chat whose first turn is not stored yet is known only to the outbox. */
  show(current) {
    this.#current = current;
    const stored = this.#threads.items ?? [];
    const starting = new Map();
    for (const { thread: id, message: title } of this.outbox.all().reverse()) {
      if (!stored.some((it) => it.id === id)) starting.set(id, { id, title });
    }
    const chats = [...starting.values(), ...stored];
    fill($("chats"), chats, chatLink);
    chats.forEach(({ id }, place) => {
      $("chats").children[place].firstChild.ariaCurrent = id === current ? "page" : null;
    });
    $("no-chats").hidden = chats.length > 0 || this.#threads.items === null;
    $("more").hidden = !this.#threads.hasMore;
  }
}

function chatLink({ id, title, status = "", at }) {
  return element("li", {}, [
    element("a", { href: `#${encodeURIComponent(id)}`, dataset: { status } }, [
      element("span", { dir: "auto" }, [title || "…"]),
      at && moment(at),
    ]),
  ]);
}

function closeDrawer() {
  $("sidebar").togglePopover(false);
}

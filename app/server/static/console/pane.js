// What the panes beside the list share.

import { explainAction } from "../api.js";
import { $, element, tell } from "../dom.js";

export const ACTION_SECONDS = 180; // an approved write, or an ingestion, takes what it takes

export class Pane {
  /** `template` is the id of its markup, whose parts have a `data-part`. */
  constructor(template, refresh) {
    this.node = $(template).content.firstElementChild.cloneNode(true);
    this.refresh = refresh;
    const parts = this.node.querySelectorAll("[data-part]");
    this.parts = Object.fromEntries(Array.from(parts, (node) => [node.dataset.part, node]));
  }

  /** One action at a time, with its failure shown. */
  async act(action) {
    if (this.node.ariaBusy === "true") return;
    this.node.ariaBusy = "true";
    tell(this.parts.problem, null);
    tell(this.parts.problem, await action().then(() => null, explainAction));
    await this.refresh();
    this.node.ariaBusy = "false";
    if (document.activeElement === document.body) this.parts.title.focus();
  }
}

/** Names and values, as plain text. */
export function valuesView(values) {
  const pairs = Object.entries(values).flatMap(([name, value]) => [
    element("dt", {}, [name]),
    element("dd", {}, [typeof value === "string" ? value : JSON.stringify(value)]),
  ]);
  return pairs.length > 0 && element("dl", { className: "values" }, pairs);
}

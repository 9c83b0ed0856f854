// Adding documents, and one document's passages.

import { explainAction, request } from "../api.js";
import { $, element, fill, once } from "../dom.js";
import { label } from "../settings.js";
import { ACTION_SECONDS, Pane } from "./pane.js";
import { passagesOf } from "./sections.js";

const MAX_MEGABYTES = 8;

export class DocumentPane extends Pane {
  #loadedPages = 0;

  constructor(id, { refresh }) {
    super("document-pane", refresh);
    this.passages = passagesOf(id);
    const { title, facts, remove, more } = this.parts;
    title.textContent = id.split("/").at(-1);
    facts.textContent = id === title.textContent ? "" : id;
    remove.onclick = once(() => confirm(`Remove ${id}?`) && this.act(() => this.#remove(id)));
    more.onclick = () => {
      this.passages.pages += 1;
      refresh();
    };
  }

  /** A document may be long, so it is not read again at each poll. */
  async load(signal) {
    const { pages } = this.passages;
    if (this.#loadedPages < pages) await this.passages.load(signal);
    this.#loadedPages = pages;
  }

  draw() {
    const passages = (this.passages.items ?? []).map((it, place) => ({ ...it, place }));
    fill(this.parts.passages, passages, ({ heading, page, text }) =>
      element("section", { className: "card" }, [
        element("h3", {}, [
          heading,
          page && element("small", {}, [label("page", { number: page })]),
        ]),
        element("p", { dir: "auto" }, [text]),
      ]),
    );
    this.parts.more.hidden = !this.passages.hasMore;
  }

  async #remove(id) {
    await request("DELETE", "staff/documents", { query: { id }, seconds: ACTION_SECONDS });
    location.hash = "documents";
  }
}

export function offerUploads(refresh) {
  $("add").onclick = () => $("files").click();
  $("files").onchange = async () => {
    const files = [...$("files").files];
    $("files").value = "";
    $("uploads").replaceChildren();
    for (const file of files) {
      const line = $("uploads").appendChild(element("p", {}, [`Adding ${file.name}…`]));
      const problem = await upload(file).catch(explainAction);
      line.textContent = problem ? `${file.name}: ${problem}` : `Added ${file.name}.`;
      line.className = problem ? "error" : "";
      refresh();
    }
  };
}

/** Gives what went wrong, if anything did. */
async function upload(file) {
  if (file.size > MAX_MEGABYTES * 2 ** 20) return `It is larger than ${MAX_MEGABYTES} MiB.`;
  const metadata = $("metadata").value.trim();
  const query = { id: file.name, ...(metadata && { metadata }) };
  const response = await request("PUT", "staff/documents", {
    query,
    body: file,
    seconds: ACTION_SECONDS,
  });
  return (await response.json()).problems.join(" ");
}

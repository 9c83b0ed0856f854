// One message and its reply, on the page. A turn by staff has a name in place of the message.

import { element } from "./dom.js";
import { link, renderMarkdown } from "./markdown.js";

const MOST_STEPS = 12;
const OUTCOMES = {
  ok: "",
  empty: "found nothing",
  asking: "needs an answer",
  waiting: "needs approval",
  timed_out: "timed out",
  unknown: "outcome unknown",
  cancelled: "stopped",
};

export class TurnView {
  #steps = element("ul", { className: "steps", ariaLabel: "Tools" });
  #text = element("div", { className: "text" });
  #options = element("div", { className: "options" });
  #sources = element("div", { className: "sources" });
  #note = element("p", { className: "note" });
  #runs = [];
  #markdown = "";
  #shown = "";
  #timer = null;
  #pause = 0;

  /** `onOption(label)` hears of a click. Each change to the page is made through `change(fn)`. */
  constructor({ message, by }, onOption, change) {
    this.onOption = onOption;
    this.change = change;
    const parts = [this.#steps, this.#text, this.#options, this.#sources, this.#note];
    this.node = element("article", { className: "turn", ariaBusy: "true" }, [
      by === null
        ? element("p", { className: "said", dir: "auto" }, [message])
        : element("p", { className: "by", dir: "auto" }, [by ? `Staff: ${by}` : "Staff"]),
      element("div", { className: "reply" }, parts),
    ]);
  }

  apply(event) {
    const tool = event.tool ?? event.step?.tool;
    const running = tool && this.#runs.find((run) => run.tool === tool && run.outcome === "running");
    if (event.type === "text") this.#markdown += event.text;
    if (event.type === "tool_started") this.#runs.push({ ...event, outcome: "running" });
    if (event.type === "tool_progress" && running) running.status = event.status;
    if (event.type === "tool_finished" && running) Object.assign(running, event.step);
    this.#timer ??= setTimeout(() => {
      const started = performance.now();
      this.change(() => this.#draw());
      // A long text takes longer to lay out, so it is drawn less often.
      this.node.getBoundingClientRect();
      this.#pause = 25 + 4 * (performance.now() - started);
    }, this.#pause);
  }

  finish({ status, text, steps, question, sources }) {
    this.#markdown = text;
    this.#runs = steps;
    this.#draw();
    this.node.ariaBusy = "false";
    this.node.dataset.status = status;
    if (status === "waiting") this.#note.append("Waiting for staff. Reload to see their answer.");
    for (const label of question?.options ?? []) {
      // The second half of a double click could land on the next question's "yes".
      const onclick = (event) => event.detail < 2 && this.onOption(label);
      this.#options.append(element("button", { onclick }, [label]));
    }
    if (sources.length) this.#sources.append("Sources");
    for (const { source, page } of sources) {
      const name = page === null ? source : `${source}, page ${page}`;
      this.#sources.append(element("cite", {}, [link(source, [name])]));
    }
  }

  enableOptions(enabled) {
    for (const button of this.#options.children) button.disabled = !enabled;
  }

  #draw() {
    clearTimeout(this.#timer);
    this.#timer = null;
    this.#drawSteps();
    if (this.#shown !== this.#markdown) {
      this.#text.replaceChildren(renderMarkdown((this.#shown = this.#markdown)));
    }
  }

  /** Chips are kept from one drawing to the next, or their spinners would start over. */
  #drawSteps() {
    const runs = this.#runs.length > MOST_STEPS ? grouped(this.#runs) : this.#runs;
    const chips = this.#steps.children;
    while (chips.length > runs.length) this.#steps.lastChild.remove();
    runs.forEach((run, place) => {
      const chip = chips[place] ?? this.#steps.appendChild(element("li"));
      const note = run.outcome === "running" ? run.status : (OUTCOMES[run.outcome] ?? run.outcome);
      const name = run.tool.replaceAll("_", " ") + (run.count > 1 ? ` ×${run.count}` : "");
      chip.dataset.outcome = run.outcome;
      chip.title = run.reason ?? "";
      chip.replaceChildren(name, element("span", {}, [note ?? ""]));
    });
  }
}

function grouped(runs) {
  const groups = Map.groupBy(runs, (run) => `${run.tool} ${run.outcome}`);
  return Array.from(groups.values(), (group) => ({ ...group[0], count: group.length }));
}

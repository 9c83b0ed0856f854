// One conversation, with all that staff can do to it.

import { newId, request } from "../api.js";
import { button, element, fill, following, once, sendOnEnter, showText, tell } from "../dom.js";
import { History } from "../polling.js";
import { moment } from "../settings.js";
import { said, showTurns, turnView } from "../turn.js";
import { ACTION_SECONDS, Pane, valuesView } from "./pane.js";
import { whose } from "./sections.js";

export class ThreadPane extends Pane {
  #keys = new Map(); // by action, until it succeeds: trying again then does it once

  constructor(id, { drafts, refresh }) {
    super("thread-pane", refresh);
    Object.assign(this, { id, drafts, path: `staff/threads/${encodeURIComponent(id)}` });
    this.history = new History(`${this.path}/messages`);
    const { composer, message, handBack, saveCase } = this.parts;
    message.value = drafts.get(id);
    message.oninput = () => this.#write(message.value);
    sendOnEnter(message);
    composer.onsubmit = (event) => {
      event.preventDefault();
      if (message.value.trim()) this.act(() => this.#post(message.value));
    };
    handBack.onclick = once(() => this.act(() => this.#send("hand-back")));
    saveCase.onclick = once(() => this.act(() => this.#saveCase()));
  }

  load(signal) {
    return this.history.catchUp(signal);
  }

  draw(approvals) {
    const { turns, latest } = this.history;
    if (!latest) return;
    const { parts } = this;
    const tokens = turns.reduce((sum, turn) => sum + tokensOf(turn), 0);
    parts.title.textContent = turns[0]?.message || "Conversation";
    parts.facts.textContent = [
      whose(latest.user),
      counted(turns.length, "turn"),
      counted(tokens, "token"),
    ].join(" · ");
    following(parts.scroller, () => {
      showTurns(parts.turns, turns, inspectedTurn);
      fill(parts.running, latest.running, ({ message }) =>
        element("article", { className: "turn", ariaBusy: "true" }, [said(message)]),
      );
      const open = approvals.filter(({ thread }) => thread === this.id);
      fill(parts.approvals, open, (approval) => this.#approvalView(approval));
      parts.handover.hidden = latest.handover === null;
      tell(parts.summary, latest.handover);
    });
  }

  #approvalView({ id, role, tool, arguments: values, text, at }) {
    const reason = element("input", {
      ariaLabel: "Reason for rejecting",
      placeholder: "If you reject, tell the customer why",
    });
    const decide = (decision, json) => {
      const path = `staff/approvals/${encodeURIComponent(id)}/${decision}`;
      return this.act(() =>
        request("POST", path, { json: { at, ...json }, seconds: ACTION_SECONDS }),
      );
    };
    return element("section", { className: "card approval" }, [
      element("h3", {}, [`Waiting for approval: ${role}`, moment(at)]),
      element("p", { className: "agreed", dir: "auto" }, [text]),
      element("div", { className: "step" }, [element("code", {}, [tool]), valuesView(values)]),
      element("div", { className: "actions" }, [
        reason,
        button("Reject", () => decide("reject", { reason: reason.value }), {
          className: "plain danger",
        }),
        button("Approve", () => decide("approve"), { className: "primary" }),
      ]),
    ]);
  }

  #write(text) {
    this.drafts.set(this.id, text);
    showText(this.parts.message, text);
  }

  async #post(text) {
    await this.#send("messages", { text });
    const typed = this.parts.message.value;
    if (typed.startsWith(text)) this.#write(typed.slice(text.length));
  }

  async #send(route, json) {
    const action = JSON.stringify([route, json]);
    if (!this.#keys.has(action)) this.#keys.set(action, newId());
    await request("POST", `${this.path}/${route}`, { json, key: this.#keys.get(action) });
    this.#keys.delete(action);
  }

  async #saveCase() {
    const response = await request("GET", `${this.path}/case`);
    const href = URL.createObjectURL(await response.blob());
    element("a", { href, download: `case-${this.id}.yaml` }).click();
    URL.revokeObjectURL(href);
  }
}

/** The turn as its user saw it, and below it what happened. A mishap's details start open. */
function inspectedTurn(turn) {
  const { status, cause, steps, usage, question } = turn.reply;
  const ending = cause === "given_up" ? "given up" : status;
  const costs = [counted(usage.model_calls, "model call"), counted(tokensOf(turn), "token")];
  const facts = {
    ...(question?.options.length && { options: question.options.join(" · ") }),
    "input tokens": `${usage.input_tokens} (${usage.cached_tokens} cached)`,
    "output tokens": usage.output_tokens,
  };
  const node = turnView(turn);
  if (turn.action === "post" || turn.action === "hand_back") return node;
  node.append(
    element(
      "details",
      { className: "inspection", open: status === "failed" || turn.errors.length > 0 },
      [
        element("summary", {}, [
          element("span", { className: "tag", dataset: { tag: ending } }, [ending]),
          [counted(steps.length, "step"), ...costs].join(" · "),
          moment(turn.at),
        ]),
        ...turn.errors.map((error) => element("p", { className: "error" }, [error])),
        ...steps.map(stepDetails),
        valuesView(facts),
      ],
    ),
  );
  return node;
}

function stepDetails({ tool, arguments: values, outcome, reason, seconds }) {
  return element("div", { className: "step" }, [
    element("p", {}, [
      element("code", {}, [tool]),
      element("span", { className: "tag", dataset: { tag: outcome } }, [outcome.replace("_", " ")]),
      `${Math.round(1000 * seconds).toLocaleString()} ms`,
    ]),
    reason && element("p", {}, [reason]),
    valuesView(values),
  ]);
}

function tokensOf({ reply: { usage } }) {
  return usage.input_tokens + usage.output_tokens;
}

function counted(number, noun) {
  return `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;
}

// What follows the stored turns: the turns under way, unsent messages, and what the user can do.

import { button, element, fill, tell } from "../dom.js";
import { renderMarkdown } from "../markdown.js";
import { labels } from "../settings.js";
import { grouped, said, stepView } from "../turn.js";

const SLOW_SECONDS = 10;
const MANY_OPTIONS = 8;

/** `actions` has `resend(key)` and `edit(key, message)`. */
export function showPending(parent, pending, actions) {
  const items = pending.map(({ key, message, problem }) => ({
    key,
    message,
    problem: problem ?? null,
  }));
  fill(parent, items, (item) => (item.problem ? unsentView(item, actions) : runningView(item)));
  pending.forEach(({ progress }, place) => parent.children[place].show?.(progress));
}

/** What the last turn leaves open. `send(message, question)` hears of a click. */
export function showChoices(parent, last, send) {
  fill(parent, last ? [last] : [], ({ message, by, wrote, reply }) => {
    const { question, status, cause } = reply;
    const options = question?.options.map((it) => button(it, () => send(it, question))) ?? [];
    const className = options.length > MANY_OPTIONS ? "options many" : "options";
    // After a write, the same message would be a second one.
    const mayRetry = (status === "failed" || cause === "stopped") && by === null && !wrote;
    // A stopped correction leaves the old question open. A yes must not seem to be for the new.
    const isRepeated = question && !reply.text.endsWith(question.text);
    return element("div", { className: "choices" }, [
      isRepeated && element("p", { className: "confirmation", dir: "auto" }, [question.text]),
      element("div", { className }, options),
      mayRetry && button(labels.retry, () => send(message), { className: "plain" }),
      status === "waiting" && element("p", { className: "note waiting" }, [labels.waiting]),
    ]);
  });
}

function unsentView({ key, message, problem }, actions) {
  return element("article", { className: "turn unsent" }, [
    said(message),
    element("div", { className: "problem" }, [
      element("span", { role: "alert" }, [problem]),
      button(labels.retry, () => actions.resend(key), { className: "plain" }),
      button(labels.edit, () => actions.edit(key, message), { className: "plain" }),
    ]),
  ]);
}

function runningView({ message }) {
  const steps = element("ul", { className: "steps", ariaLabel: labels.steps });
  const text = element("div", { className: "text" });
  const slow = element("p", { className: "note", role: "status", hidden: true });
  const working = element("p", { className: "working", role: "img", ariaLabel: labels.working });
  const node = element("article", { className: "turn", ariaBusy: "true" }, [
    said(message),
    element("div", { className: "reply" }, [steps, text, working, slow]),
  ]);
  let shown = "";
  let lastNews = Date.now();

  node.show = (progress) => {
    const before = steps.textContent + shown;
    const runs = grouped(progress?.steps ?? []).map((step, place) => ({ ...step, place }));
    fill(steps, runs, stepView);
    if (progress?.text && progress.text !== shown) {
      text.replaceChildren(renderMarkdown((shown = progress.text)));
    }
    if (steps.textContent + shown !== before) lastNews = Date.now();
    tell(slow, Date.now() - lastNews > 1000 * SLOW_SECONDS ? labels.slow : null);
  };
  return node;
}

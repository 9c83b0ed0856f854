// What the server has written into the page: its labels, in its language, and where to sign out.

import { $, element } from "./dom.js";

export const { labels, language, signOutUrl } = JSON.parse($("settings").textContent);

export function label(name, values) {
  return labels[name].replace(/{(\w+)}/g, (_, key) => values[key]);
}

/** The time for today, and the date for any other day. */
export function moment(at) {
  const date = new Date(at);
  const isToday = date.toDateString() === new Date().toDateString();
  const { lang } = document.documentElement;
  const text = date.toLocaleString(
    lang,
    isToday ? { timeStyle: "short" } : { dateStyle: "medium" },
  );
  return element("time", { dateTime: at, title: date.toLocaleString(lang) }, [text]);
}

// Making elements. Strings become text nodes, so nothing here can turn into markup.

export const $ = (id) => document.getElementById(id);

/** What the address has after its "#". */
export function addressed() {
  try {
    return decodeURIComponent(location.hash.slice(1));
  } catch {
    return "";
  }
}

/** Children that are false or null are left out. */
export function element(tag, { dataset = {}, ...properties } = {}, children = []) {
  const node = Object.assign(document.createElement(tag), properties);
  Object.assign(node.dataset, dataset);
  node.append(...children.filter(Boolean));
  return node;
}

export function button(label, action, properties = {}) {
  return element("button", { type: "button", onclick: once(action), ...properties }, [label]);
}

/** The second half of a double click could land on whatever the first half has put there. */
export function once(action) {
  return (event) => event.detail < 2 && action();
}

/** Shows one child for each item. Those that have not changed stay, and so keep their focus. */
export function fill(parent, items, make) {
  const old = new Map(Array.from(parent.children, (child) => [child.shows, child]));
  const children = items.map((item) => {
    const shows = JSON.stringify(item);
    return old.get(shows) ?? Object.assign(make(item), { shows });
  });
  for (const child of [...parent.children]) if (!children.includes(child)) child.remove();
  children.forEach((child, place) => {
    if (parent.children[place] !== child)
      parent.insertBefore(child, parent.children[place] ?? null);
  });
}

/** Shows the text, or hides the node. The same text again is not announced again. */
export function tell(node, text) {
  if (node.textContent !== (text ?? "")) node.textContent = text;
  node.hidden = !text;
}

/** Keeps the end in view through a change, unless the reader has scrolled away from it. */
export function following(scroller, change) {
  const wasAtEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 60;
  change();
  if (wasAtEnd) scroller.scrollTop = scroller.scrollHeight;
}

/** Enter sends a form, and Shift+Enter starts a line. */
export function sendOnEnter(textarea) {
  textarea.onkeydown = (event) => {
    // Enter also picks a word in an input method, which Safari tells only by the code 229.
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229)
      return;
    event.preventDefault();
    textarea.form.requestSubmit();
  };
}

/** The box grows to fit. */
export function showText(textarea, text) {
  if (textarea.value !== text) textarea.value = text; // or it could end an input method's word
  textarea.style.height = "auto";
  textarea.style.height = `${textarea.scrollHeight + 1}px`;
}

// The console's four lists. `row` says how an item is shown, and which thread or document it opens.

import { Listing } from "../polling.js";

class DocumentListing extends Listing {
  placeAfter(items) {
    return { offset: items.length };
  }
}

export const whose = (user) => user ?? "Anonymous";

export const SECTIONS = {
  approvals: {
    title: "Approvals",
    listing: new Listing("staff/approvals"),
    empty: ({ roles }) =>
      roles.length ? "Nothing is waiting for your approval." : "You have no role that approves.",
    row: ({ thread, text, user, role, at }) => ({
      id: thread,
      title: text,
      detail: whose(user),
      tag: role,
      at,
    }),
  },
  handovers: {
    title: "Hand-overs",
    listing: new Listing("staff/threads", { having: "handover" }),
    empty: () => "Nobody is waiting for a person.",
    row: ({ id, title, handover, user, at }) => ({
      id,
      title: handover || title,
      detail: whose(user),
      at,
    }),
  },
  conversations: {
    title: "Conversations",
    listing: new Listing("staff/threads"),
    empty: () => "There are no such conversations.",
    row: ({ id, title, status, user, at }) => ({ id, title, detail: whose(user), tag: status, at }),
  },
  documents: {
    title: "Documents",
    listing: new DocumentListing("staff/documents"),
    empty: () => "There are no such documents.",
    row: ({ id, name, metadata }) => ({
      id,
      title: name,
      detail: Object.entries(metadata)
        .map(([key, value]) => `${key}: ${value}`)
        .join(" · "),
    }),
  },
};

export const passagesOf = (id) => new DocumentListing("staff/documents/passages", { id });

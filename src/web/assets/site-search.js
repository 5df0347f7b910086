// The search of a published site. `search-index.js` has set `cleoDecisions`.

const MOST_HITS = 50;
const SNIPPET = { before: 60, length: 220 };

const fold = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

const entries = window.cleoDecisions.map((decision) => ({
  decision,
  heading: fold(`${decision.id} ${decision.title}`),
  body: fold(decision.text),
}));

/** Those that have every word: first by words in the heading, then what holds before history. */
function find(words) {
  const inHeading = (entry) => words.filter((word) => entry.heading.includes(word)).length;
  const holds = (entry) => Number(entry.decision.status === "accepted");
  return entries
    .filter((entry) =>
      words.every((word) => entry.heading.includes(word) || entry.body.includes(word)),
    )
    .sort((a, b) => inHeading(b) - inHeading(a) || holds(b) - holds(a));
}

function snippet({ decision: { text }, body }, words) {
  const found = words.map((word) => body.indexOf(word)).find((at) => at >= 0) ?? 0;
  const start = text.lastIndexOf(" ", found - SNIPPET.before) + 1;
  const end = start + SNIPPET.length;
  return `${start > 0 ? "…" : ""}${text.slice(start, end)}${end < text.length ? "…" : ""}`;
}

function hit(entry, words) {
  const { id, title, badges, href } = entry.decision;
  const item = document.getElementById("hit").content.cloneNode(true);
  const part = (name) => item.querySelector(`[data-part=${name}]`);
  part("id").textContent = id;
  part("title").textContent = title;
  part("title").href = href;
  part("status").replaceChildren(document.getElementById(badges).content.cloneNode(true));
  part("snippet").textContent = snippet(entry, words);
  return item;
}

function summary(count) {
  if (count === 0) return "No decision has all of these words.";
  const found = count === 1 ? "1 decision" : `${count} decisions`;
  return count > MOST_HITS ? `The best ${MOST_HITS} of ${found}` : found;
}

function search(query) {
  const words = fold(query).split(/\s+/).filter(Boolean);
  const hits = words.length > 0 ? find(words) : [];
  document.getElementById("found").textContent = words.length > 0 ? summary(hits.length) : "";
  document
    .getElementById("hits")
    .replaceChildren(...hits.slice(0, MOST_HITS).map((entry) => hit(entry, words)));
}

const field = document.getElementById("words");
field.value = new URLSearchParams(location.search).get("q") ?? "";
field.addEventListener("input", () => search(field.value));
search(field.value);

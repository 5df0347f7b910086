// Keeps a page up to date. Every page and form also works without this script.

const POLL_MS = 1500;
// An edit of a file and the end of a claim leave no trace in the journal, so a page is also
// fetched again after this long, or after this many times what the last fetch took.
const REFETCH = { ms: 4000, times: 20 };

// A desk that was suspended at its terminal takes a request, and never answers.
const PATIENCE_MS = 10_000;

const main = document.querySelector("main");
const news = document.querySelector("body > #news");
let shown = main.innerHTML;
let isEdited = false;
let refetchAt = Date.now() + REFETCH.ms;

// The token is a cookie by now, and should not be copied along with the address.
const address = new URL(location.href);
if (address.searchParams.has("token")) {
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
}

main.addEventListener("input", () => {
  isEdited = true;
});

function say(text, offersReload) {
  news.replaceChildren(text);
  if (offersReload) {
    const reload = document.createElement("button");
    reload.textContent = "Reload";
    reload.addEventListener("click", () => location.reload());
    news.append(reload);
  }
}

function isInUse() {
  const isTyping = document.activeElement?.matches("main :is(input, select, textarea)");
  return isEdited || isTyping || !getSelection().isCollapsed;
}

// What the reader has opened, focused and scrolled is carried over to the new content.
function swap(fresh) {
  const stops = () => [...main.querySelectorAll("a[href], button, summary, [tabindex]")];
  const opened = [...main.querySelectorAll("details[open] > summary")].map((it) => it.textContent);
  const scrolled = stops().map((it) => [it.scrollLeft, it.scrollTop]);
  const focused = stops().includes(document.activeElement) && document.activeElement.outerHTML;

  shown = fresh.innerHTML;
  main.replaceChildren(...fresh.childNodes);
  main.toggleAttribute("data-held", fresh.hasAttribute("data-held"));

  for (const summary of main.querySelectorAll("summary")) {
    summary.parentElement.open ||= opened.includes(summary.textContent);
  }
  for (const [index, stop] of stops().entries()) {
    stop.scrollTo(...(scrolled[index] ?? [0, 0]));
  }
  stops()
    .find((it) => it.outerHTML === focused)
    ?.focus({ preventScroll: true });
  document.dispatchEvent(new Event("swapped"));
}

async function follow(wasLost) {
  const signal = AbortSignal.timeout(PATIENCE_MS);
  const answer = await fetch(new URL("../head", import.meta.url), { signal });
  if (!answer.ok) throw new Error(answer.statusText);
  if (wasLost) say("");
  const start = Date.now();
  if ((await answer.text()) === main.dataset.head && start < refetchAt) return;

  const page = await fetch(location.href);
  refetchAt = Date.now() + Math.max(REFETCH.ms, (Date.now() - start) * REFETCH.times);
  const fresh = new DOMParser().parseFromString(await page.text(), "text/html");
  const freshMain = fresh.querySelector("main");
  document.querySelector("#waiting").replaceWith(fresh.querySelector("#waiting"));
  main.dataset.head = freshMain.dataset.head;

  const timeless = (html) => html.replace(/(<time[^>]*>)[^<]*|name="once" value="\w*"/g, "$1");
  if (timeless(freshMain.innerHTML) === timeless(shown)) return;
  if (main.hasAttribute("data-held") || isInUse()) {
    say("This has changed since you opened it.", true);
  } else {
    swap(freshMain);
    say("");
  }
}

async function poll(wasLost) {
  let isLost = wasLost;
  try {
    if (!document.hidden) {
      await follow(wasLost);
      isLost = false;
    }
  } catch {
    isLost = true;
    say("The desk does not answer. If it was stopped, run cleo web and open its new address.");
  }
  document.body.classList.toggle("lost", isLost);
  setTimeout(poll, isLost ? POLL_MS * 4 : POLL_MS, isLost);
}

if (main.dataset.head) setTimeout(poll, POLL_MS, false);

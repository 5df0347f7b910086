// Colours code and draws diagrams. Without this script, both stand as they were typed.

const isDark = matchMedia("(prefers-color-scheme: dark)");

function colour(code) {
  const language = code.className.replace("language-", "");
  if (window.hljs.getLanguage(language)) window.hljs.highlightElement(code);
}

// As an image, a diagram can neither run a script nor restyle the page.
async function draw(code) {
  // Mermaid removes whatever has this id, so no heading may be able to have it.
  const id = `diagram-${crypto.getRandomValues(new Uint32Array(2)).join("-")}`;
  const { svg } = await window.mermaid.render(id, code.textContent);
  const drawing = new DOMParser().parseFromString(svg, "text/html").querySelector("svg");
  const { width, height } = drawing.viewBox.baseVal;
  const xml = new XMLSerializer().serializeToString(drawing);

  const image = new Image(Math.ceil(width), Math.ceil(height));
  image.alt = drawing.querySelector("title")?.textContent || "A diagram";
  image.src = `data:image/svg+xml,${encodeURIComponent(xml)}`;
  // Any smaller, its words could not be read; it scrolls instead.
  image.style.minWidth = `${width * 0.5}px`;
  const figure = document.createElement("figure");
  figure.className = "diagram";
  figure.tabIndex = 0;
  figure.append(image);

  const source = code.parentElement;
  if (source.previousElementSibling?.matches(".diagram")) source.previousElementSibling.remove();
  source.before(figure);
}

async function drawAll() {
  if (!window.mermaid?.initialize) return;
  window.mermaid.initialize({
    startOnLoad: false,
    securityLevel: "strict",
    htmlLabels: false,
    suppressErrorRendering: true,
    secure: ["secure", "securityLevel", "startOnLoad", "maxTextSize", "maxEdges", "htmlLabels"],
    theme: isDark.matches ? "dark" : "neutral",
  });
  for (const code of document.querySelectorAll(".prose pre > .language-mermaid")) {
    // One that cannot be drawn stays as its source.
    await draw(code).catch(() => code.parentElement.classList.add("undrawn"));
  }
}

function enrich() {
  for (const code of document.querySelectorAll(".prose pre > [class^=language-]")) colour(code);
  drawAll();
}

enrich();
document.addEventListener("swapped", enrich);
isDark.addEventListener("change", drawAll);

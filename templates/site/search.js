// The search box and its list of results. The index is loaded on first use.
document.addEventListener("DOMContentLoaded", () => {
  "use strict";

  const MAX_RESULTS = 12;
  const { createElement, createSearcher, loadSearchIndex } = fourfold;
  const form = document.querySelector(".search");
  if (!form) return;
  const [input, panel, status, list] = ["input", ".search-results", "p", "ol"].map((selector) => form.querySelector(selector));
  let findResults;

  /** Return an element with the part of `text` around the match from `start` to `end`. */
  function renderExcerpt(text, [start, end]) {
    const excerptStart = start > 50 ? text.lastIndexOf(" ", start - 40) + 1 : 0;
    const excerpt = createElement("span");
    excerpt.append(
      (excerptStart ? "… " : "") + text.slice(excerptStart, start),
      createElement("mark", { textContent: text.slice(start, end) }),
      text.slice(end, end + 100) + (text.length > end + 100 ? "…" : ""),
    );
    return excerpt;
  }

  function renderResult({ url, title, text, findMatchRange }) {
    const item = createElement("li");
    const link = item.appendChild(createElement("a", { href: document.documentElement.dataset.root + url }));
    link.append(createElement("strong", { textContent: title }), renderExcerpt(text, findMatchRange()));
    return item;
  }

  function describeResultCount(count) {
    if (!count) return fourfold.gettext("No results");
    if (count <= MAX_RESULTS) return fourfold.ngettext("{count} result", "{count} results", count);
    return fourfold.ngettext("The best {limit} of {count} result", "The best {limit} of {count} results", count, { limit: MAX_RESULTS });
  }

  async function updateResults() {
    const pages = await loadSearchIndex();
    findResults ??= createSearcher(pages, window.fourfoldAliases);
    const results = findResults(input.value);
    list.replaceChildren(...results.slice(0, MAX_RESULTS).map(renderResult));
    panel.hidden = !input.value.trim();
    status.textContent = describeResultCount(results.length);
  }

  input.addEventListener("input", updateResults);
  input.addEventListener("focus", updateResults);
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    await updateResults();
    list.querySelector("a")?.click();
  });
  form.addEventListener("keydown", (event) => {
    const focusTargets = [input, ...list.querySelectorAll("a")];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      focusTargets[focusTargets.indexOf(document.activeElement) + step]?.focus();
    } else if (event.key === "Escape") {
      input.value = "";
      input.focus();
      panel.hidden = true;
    }
  });
  for (const eventType of ["click", "focusin"]) {
    document.addEventListener(eventType, ({ target }) => {
      if (!form.contains(target) || (eventType === "click" && target.closest("a"))) panel.hidden = true;
    });
  }
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.matches("input, textarea")) return;
    event.preventDefault();
    input.focus();
  });
});

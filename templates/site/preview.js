// Added to each page under `fourfold serve`: reloads it after an edit, and keeps its view state.
(() => {
  "use strict";

  const { pollUrl, versionId } = document.currentScript.dataset;
  const VIEW_KEY = `fourfold-preview:view:${location.pathname}`;
  const TEXTS_KEY = `fourfold-preview:texts:${location.pathname}`;

  async function reloadWhenOutdated() {
    for (;;) {
      // A browser allows few connections to one server, so a hidden tab does not hold one.
      if (!document.hidden) {
        const state = await fetch(pollUrl + versionId).then((response) => response.text()).catch(() => "unreachable");
        if (state === "outdated") return location.reload();
      }
      await new Promise((resolve) => setTimeout(resolve, 200));
    }
  }

  /** Set `data-edited` on each exercise whose first variant differs from when this tab last loaded it. */
  function markEditedExercises() {
    const previousTexts = JSON.parse(sessionStorage.getItem(TEXTS_KEY)) ?? {};
    const texts = {};
    for (const section of document.querySelectorAll("section.exercise")) {
      texts[section.id] = section.querySelector(".variant")?.textContent;
      section.toggleAttribute("data-edited", texts[section.id] !== previousTexts[section.id]);
    }
    sessionStorage.setItem(TEXTS_KEY, JSON.stringify(texts));
  }

  /** Return the page's <details> elements by a key that edits elsewhere on the page leave unchanged. */
  function getDetailsByKey() {
    const detailsByKey = new Map();
    for (const details of document.querySelectorAll("details:not(#ff-problems, .menu *)")) {
      let key = `${details.closest("[id]")?.id}:${details.querySelector("summary")?.textContent}`;
      while (detailsByKey.has(key)) key += "+";
      detailsByKey.set(key, details);
    }
    return detailsByKey;
  }

  function saveViewState() {
    const openKeys = [...getDetailsByKey()].filter(([, details]) => details.open).map(([key]) => key);
    sessionStorage.setItem(VIEW_KEY, JSON.stringify({ openKeys, scrollTop: scrollY }));
  }

  function restoreViewState() {
    const state = JSON.parse(sessionStorage.getItem(VIEW_KEY));
    if (!state || performance.getEntriesByType("navigation")[0].type !== "reload") return;
    const detailsByKey = getDetailsByKey();
    for (const key of state.openKeys) detailsByKey.get(key)?.setAttribute("open", "");
    scrollTo(0, state.scrollTop);
  }

  reloadWhenOutdated();
  markEditedExercises();
  addEventListener("pagehide", saveViewState);
  // On the window, so that it runs after the site's script has chosen each exercise's variant.
  addEventListener("DOMContentLoaded", restoreViewState);
})();

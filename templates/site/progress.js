// Stores a learner's progress in localStorage, one item per page, and displays it.
fourfold.progress = (() => {
  "use strict";

  const { createElement, loadSearchIndex } = fourfold;
  const { root, page } = document.documentElement.dataset;
  const rootUrl = new URL(root, location.href);
  const getStorageKey = (url) => `fourfold:${new URL(url, rootUrl).pathname}`;
  // Items that localStorage refused. They last until the page is closed.
  const unsavedItems = new Map();

  /** Return the stored records of the page at `url`, by exercise id. */
  function readRecords(url = page) {
    const key = getStorageKey(url);
    try {
      return JSON.parse(unsavedItems.get(key) ?? localStorage.getItem(key)) ?? {};
    } catch {
      return {};
    }
  }

  function storeRecords(url, records) {
    const [key, json] = [getStorageKey(url), JSON.stringify(records)];
    try {
      if (json === "{}") localStorage.removeItem(key);
      else localStorage.setItem(key, json);
      unsavedItems.delete(key);
    } catch {
      unsavedItems.set(key, json);
    }
  }

  function writeRecords(records) {
    storeRecords(page, records);
    renderProgress(records);
  }

  /** Return whether any page under the site's root has stored records. */
  function hasCourseRecords() {
    try {
      return Object.keys(localStorage).some((key) => key.startsWith(getStorageKey("./")));
    } catch {
      return false;
    }
  }

  async function resetCourse() {
    if (!confirm(fourfold.gettext("Clear your answers and progress on every page of this course?"))) return;
    // Not by key prefix: another course may be published in a subdirectory of this one.
    for (const [url] of await loadSearchIndex()) storeRecords(url, {});
    dispatchEvent(new StorageEvent("storage")); // the browser notifies only the other tabs
  }

  const getDoneIds = (records) => Object.keys(records).filter((id) => records[id]?.done);

  function renderMenuProgress(records) {
    for (const link of document.querySelectorAll(".menu [data-exercises]")) {
      const total = Number(link.dataset.exercises);
      const isCurrentPage = getStorageKey(link.href) === getStorageKey(page);
      const doneCount = Math.min(total, getDoneIds(isCurrentPage ? records : readRecords(link.href)).length);
      link.querySelector(".count")?.remove();
      if (doneCount) link.append(createElement("span", { className: "count", textContent: ` ${doneCount}/${total}` }));
    }
    const menu = document.querySelector(".menu");
    if (!menu) return;
    const resetButton =
      menu.querySelector(".reset-course") ??
      menu.appendChild(createElement("button", { className: "quiet reset-course", textContent: fourfold.gettext("Reset the whole course"), onclick: resetCourse }));
    resetButton.hidden = !hasCourseRecords();
  }

  /** Display `records`, those of this page, in the menu, the contents and the progress bar. */
  function renderProgress(records) {
    renderMenuProgress(records);
    const doneIds = getDoneIds(records);
    for (const link of document.querySelectorAll(".contents a")) {
      link.classList.toggle("done", doneIds.includes(decodeURIComponent(link.hash.slice(1))));
    }
    const summary = document.querySelector(".page-progress");
    if (!summary) return;
    const bar = summary.querySelector("progress");
    bar.value = doneIds.length;
    summary.querySelector("span").textContent = fourfold.gettext("{done} of {total} done", { done: doneIds.length, total: bar.max });
    summary.querySelector("button").hidden = !Object.keys(records).length;
  }

  return { read: readRecords, write: writeRecords, show: renderProgress };
})();

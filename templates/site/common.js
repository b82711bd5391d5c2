// Helpers that several of the site's scripts use.
(() => {
  "use strict";

  const searchIndexUrl = new URL("search-index.js", document.currentScript.src);
  let searchIndexPromise;

  fourfold.createElement = (tagName, properties) => Object.assign(document.createElement(tagName), properties);

  /** Resolve to `[url, title, sections]` for every page. It is a script because file:// forbids fetch. */
  fourfold.loadSearchIndex = () =>
    (searchIndexPromise ??= new Promise((resolve, reject) => {
      const onload = () => resolve(window.fourfoldIndex);
      const onerror = () => {
        searchIndexPromise = undefined; // so that the next call retries
        reject(new Error(`Failed to load ${searchIndexUrl}`));
      };
      document.head.append(fourfold.createElement("script", { src: searchIndexUrl, onload, onerror }));
    }));
})();

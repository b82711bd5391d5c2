// Displays the table row that an explorer's slider selects. The build computes every number.
(() => {
  "use strict";

  // Copy the selected row into the [data-shows] elements, and position the [data-moves] markers.
  function updateDisplay(explorer) {
    const slider = explorer.querySelector("input");
    const table = explorer.querySelector(".explorer-table table");
    const row = table.tBodies[0].rows[slider.value];
    const textByKey = { rule: row.dataset.rule };
    for (const heading of table.querySelectorAll("[data-key]")) {
      textByKey[heading.dataset.key] = row.cells[heading.cellIndex].textContent;
    }
    for (const element of explorer.querySelectorAll("[data-shows]")) {
      element.textContent = textByKey[element.dataset.shows];
    }
    for (const point of explorer.querySelectorAll("[data-moves]")) {
      point.setAttribute("transform", `translate(${row.dataset[point.dataset.moves]})`);
    }
    slider.setAttribute("aria-valuetext", row.dataset.rule);
  }

  // Event delegation also covers explorers that are added to the page later.
  document.addEventListener("input", ({ target }) => {
    if (target.matches(".explorer-slider input")) updateDisplay(target.closest(".explorer"));
  });
  document.addEventListener("click", ({ target }) => {
    if (!target.matches(".explorer-slider button")) return;
    const slider = target.parentElement.querySelector("input");
    slider.value = slider.defaultValue;
    updateDisplay(target.closest(".explorer"));
  });
  document.documentElement.classList.add("explorers-move");
})();

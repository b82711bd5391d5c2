// Checks answers and switches variants. The stored records are the only state: every action
// updates them, and the page is rendered from them, so that all open tabs agree.
document.addEventListener("DOMContentLoaded", () => {
  "use strict";

  const { createElement, progress } = fourfold;
  const exercises = [...document.querySelectorAll("section.exercise")].map((section) => ({
    id: section.id,
    section,
    variants: [
      section.querySelector(".variant").cloneNode(true),
      ...[...section.querySelectorAll(":scope > template")].map(({ content }) => content.firstElementChild),
    ],
    variantElement: section.querySelector(".variant"),
    variantIndex: 0,
  }));
  const exercisesById = new Map(exercises.map((exercise) => [exercise.id, exercise]));

  const getFields = ({ variantElement }) => [...variantElement.querySelectorAll(".question :is([name=answer], .grid input)")];
  const getGradedForms = ({ variantElement }) => [...variantElement.querySelectorAll(".question[data-key]")];
  const getValueProperty = (field) => (field.type === "radio" || field.type === "checkbox" ? "checked" : "value");

  /** Return the id of the exercise at the start of the `builds_on` chain that leads to `id`. */
  function findRootId(id) {
    const parentId = exercisesById.get(id)?.section.dataset.buildsOn;
    return parentId ? findRootId(parentId) : id;
  }

  /** Return the exercises that share their numbers with `exercise`, itself included. */
  function getLinkedExercises(exercise) {
    if (exercise.variants.length === 1) return [exercise];
    return exercises.filter(({ id, variants }) => variants.length > 1 && findRootId(id) === findRootId(exercise.id));
  }

  /**
   * Return the stored records of this page's exercises, by id. A record has the current variant's
   * `index`, `done`, and in `answers` the `typed` values and `checked` flags of each variant.
   */
  function loadRecords() {
    const entries = Object.entries(progress.read()).filter(([id, record]) => exercisesById.has(id) && record);
    // Earlier releases stored `typed` and `checked` in the record, for the current variant only.
    return new Map(entries.map(([id, { index = 0, done = false, typed, checked, answers }]) =>
      [id, { index, done, answers: answers ?? { [index]: { typed, checked } } }]));
  }

  /** Call `update` on the stored record of each of `targets`, and store the result in one write. */
  function updateRecords(targets, update) {
    const records = loadRecords();
    for (const { id, variantIndex } of targets) {
      if (!records.has(id)) records.set(id, { index: variantIndex, done: false, answers: {} });
      update(records.get(id));
    }
    progress.write(Object.fromEntries(records));
  }

  function saveAnswers(exercise) {
    const typed = getFields(exercise).map((field) => field[getValueProperty(field)]);
    const checked = getGradedForms(exercise).map((form) => "verdict" in form.dataset);
    updateRecords([exercise], (record) => (record.answers[exercise.variantIndex] = { typed, checked }));
  }

  function saveDone(exercise, isDone) {
    updateRecords([exercise], (record) => (record.done = isDone));
    renderDone(exercise, isDone);
  }

  function saveVariantIndex(exercise, index) {
    updateRecords(getLinkedExercises(exercise), (record) => (record.index = index));
  }

  function renderVerdict(form) {
    const { verdict, message, faults } = fourfold.judge(form);
    form.dataset.verdict = verdict;
    const output = form.querySelector(".verdict");
    if (output.textContent !== message) output.textContent = message; // a live region announces each write
    for (const input of form.querySelectorAll("input:not([type])")) {
      input.setAttribute("aria-invalid", faults ? faults.includes(input.name) : verdict === "wrong");
    }
  }

  function clearVerdict(form) {
    delete form.dataset.verdict;
    form.querySelector(".verdict")?.replaceChildren();
    for (const input of form.querySelectorAll("[aria-invalid]")) input.removeAttribute("aria-invalid");
  }

  function renderDone({ section }, isDone) {
    section.classList.toggle("done", isDone);
    section.querySelector(".tools [aria-pressed]")?.setAttribute("aria-pressed", isDone);
  }

  /** Fill the fields of `exercise` from a variant's stored answers, or empty them. */
  function renderAnswers(exercise, { typed = [], checked = [] } = {}) {
    const fields = getFields(exercise);
    const emptyValues = fields.map((field) => (getValueProperty(field) === "value" ? "" : false));
    // The author may have changed the questions since. Questions added at the end keep the rest valid.
    const isCompatible = typed.every((value, index) => typeof value === typeof emptyValues[index]);
    fields.forEach((field, index) => {
      const value = (isCompatible && typed[index]) || emptyValues[index];
      // Assigning an unchanged value would move the caret.
      if (field[getValueProperty(field)] !== value) field[getValueProperty(field)] = value;
    });
    getGradedForms(exercise).forEach((form, index) => (isCompatible && checked[index] ? renderVerdict : clearVerdict)(form));
  }

  function renderVariant(exercise, index) {
    if (index === exercise.variantIndex) return;
    const element = exercise.variants[index].cloneNode(true);
    exercise.variantElement.replaceWith(element);
    Object.assign(exercise, { variantElement: element, variantIndex: index });
    const linkedNumbers = getLinkedExercises(exercise)
      .filter((other) => other !== exercise)
      .map(({ section }) => section.querySelector(".number").textContent);
    const values = { number: index + 1, total: exercise.variants.length, exercises: linkedNumbers.join(", ") };
    exercise.section.querySelector(".tools [role=status]").textContent = linkedNumbers.length
      ? fourfold.gettext("Set {number} of {total}, shared with {exercises}. Your answers to each set are kept.", values)
      : fourfold.gettext("Set {number} of {total}. Your answers to each set are kept.", values);
    exercise.section.querySelector(".tools .previous").hidden = !index;
  }

  /** Make every exercise, and the progress display, match the stored records. */
  function renderPage() {
    const records = loadRecords();
    for (const exercise of exercises) {
      // One record decides for all linked exercises, so they cannot show different sets.
      const index = getLinkedExercises(exercise).map(({ id }) => records.get(id)).find(Boolean)?.index ?? 0;
      const record = records.get(exercise.id);
      renderVariant(exercise, index < exercise.variants.length ? index : 0);
      renderAnswers(exercise, record?.answers[exercise.variantIndex]);
      renderDone(exercise, record?.done ?? false);
      if (!record) exercise.section.querySelector(".tools [role=status]")?.replaceChildren();
    }
    progress.show(Object.fromEntries(records));
  }

  /** Show the variant that is `step` after the current one, and move focus to the exercise. */
  function switchVariant(exercise, step) {
    saveVariantIndex(exercise, (exercise.variantIndex + step) % exercise.variants.length);
    renderPage();
    const heading = exercise.section.firstElementChild;
    heading.tabIndex = -1;
    heading.focus({ preventScroll: true });
    heading.scrollIntoView({ block: "nearest" });
  }

  function addToolbar(exercise) {
    const toolbar = createElement("div", { className: "tools" });
    if (!getGradedForms(exercise).length) {
      const onclick = () => saveDone(exercise, !exercise.section.classList.contains("done"));
      const toggle = toolbar.appendChild(createElement("button", { textContent: fourfold.gettext("Mark as done"), onclick }));
      toggle.setAttribute("aria-pressed", false);
    }
    if (exercise.variants.length > 1) {
      toolbar.append(
        createElement("button", { textContent: fourfold.gettext("New numbers"), onclick: () => switchVariant(exercise, 1) }),
        createElement("button", { textContent: fourfold.gettext("Previous set"), className: "previous", hidden: true, onclick: () => switchVariant(exercise, -1) }),
        createElement("span", { role: "status" }),
      );
    }
    if (toolbar.firstChild) exercise.section.append(toolbar);
  }

  for (const exercise of exercises) {
    addToolbar(exercise);
    exercise.section.addEventListener("submit", (event) => {
      event.preventDefault();
      if (!event.target.dataset.key) return; // Enter in a question whose key is withheld
      renderVerdict(event.target);
      saveAnswers(exercise);
      if (getGradedForms(exercise).every((form) => form.dataset.verdict === "right")) saveDone(exercise, true);
    });
    exercise.section.addEventListener("input", ({ target }) => {
      if (!target.form) return;
      clearVerdict(target.form);
      saveAnswers(exercise);
    });
    // The preview marks an exercise whose first variant changed, as a later one would hide the edit.
    if ("edited" in exercise.section.dataset && getLinkedExercises(exercise).some(({ id }) => loadRecords().get(id)?.index)) {
      saveVariantIndex(exercise, 0);
    }
  }
  renderPage();

  addEventListener("storage", renderPage);
  // A page in the back-forward cache receives no storage events.
  addEventListener("pageshow", ({ persisted }) => persisted && renderPage());
  document.querySelector(".page-progress button")?.addEventListener("click", () => {
    if (!confirm(fourfold.gettext("Clear your answers and progress on this page?"))) return;
    progress.write({});
    renderPage();
  });
});

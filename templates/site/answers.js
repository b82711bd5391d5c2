// Compares a learner's answer with the key that the build computed, and words the feedback.
// Any script can be overridden alone, so the names that they share on `fourfold` are stable.
const fourfold = {};
document.documentElement.classList.add("with-script");

/** Return the `verdict` and `message` for the answer in `form`, and a grid's wrong cells as `faults`. */
fourfold.judge = (() => {
  "use strict";

  const getGenericFeedback = () => fourfold.gettext("Try again, or open the solution.");

  const acceptAnswer = (feedback = "") => ({ verdict: "right", message: `✓ ${fourfold.gettext("Correct.")} ${feedback}` });
  const rejectAnswer = (feedback) => ({ verdict: "wrong", message: `${fourfold.gettext("Not yet.")} ${feedback}` });
  const requestAnswer = (message) => ({ verdict: "unread", message });

  /** Return the text at `index` in the page's table of feedback and accepted words. */
  const getText = (index) => JSON.parse(document.getElementById("ff-feedback").textContent)[index];

  /** Return whether `value` is within `tolerance` of `expected`. null stands for "undefined". */
  function isWithin(value, expected, tolerance) {
    if (value === null || expected === null) return value === expected;
    const roundingError = 2 * Number.EPSILON * (Math.abs(expected) + tolerance);
    return Math.abs(value - expected) <= tolerance + roundingError;
  }

  function gradeNumber({ right: [expected, tolerance], places, mistakes }, [text]) {
    const syntax = fourfold.numberSyntax;
    const answer = fourfold.parseNumber(text, syntax);
    if (answer.error === "unequal") return requestAnswer(fourfold.gettext("The two sides of your = sign are not equal."));
    if (answer.error) {
      const values = { example: `0${syntax.decimal}75`, word: fourfold.gettext("undefined") };
      return requestAnswer(fourfold.gettext("Type a number such as {example}, 3/4 or 75%, or the word {word}.", values));
    }
    const { value } = answer;
    if (isWithin(value, expected, tolerance)) return acceptAnswer();
    if (answer.isPercent && isWithin(value * 100, expected, tolerance)) {
      return requestAnswer(fourfold.gettext("Give this one without the % sign."));
    }
    // Before the mistakes: a rounded right value can coincide with the result of a wrong method.
    if (hasTooFewPlaces(answer, expected, places)) {
      return rejectAnswer(fourfold.ngettext(
        "That is close: give {count} decimal place, or a fraction.", "That is close: give {count} decimal places, or a fraction.", places));
    }
    const mistake = mistakes.find(([, numerator, denominator, ownTolerance = tolerance]) =>
      isWithin(value, denominator ? numerator / denominator : null, ownTolerance));
    return rejectAnswer(mistake ? getText(mistake[0]) : describeNearMiss(text, answer, expected, tolerance, places));
  }

  /** Return whether `answer` is `expected` rounded to fewer decimals than `requiredPlaces`. */
  function hasTooFewPlaces({ value, places }, expected, requiredPlaces) {
    if (!value || places === null || places >= requiredPlaces) return false;
    // A bare 1 is a claim of certainty more often than it is a rounded rate.
    return (places > 0 || Math.abs(expected) > 1) && isWithin(value, expected, 0.5 / 10 ** places);
  }

  /** Return the feedback for a wrong number that matches no known mistake. */
  function describeNearMiss(text, answer, expected, tolerance, places) {
    if (answer.value === null) return fourfold.gettext("It does have a value here.");
    const syntax = fourfold.numberSyntax;
    const swappedText = text.replace(/[.,]/g, (separator) => (separator === "." ? "," : "."));
    if (isWithin(fourfold.parseNumber(swappedText, syntax).value, expected, tolerance)) {
      return syntax.decimal === ","
        ? fourfold.gettext("In this course, decimals come after a comma.")
        : fourfold.gettext("In this course, decimals come after a point.");
    }
    if (!places || !expected || answer.places === null) return getGenericFeedback();
    if (!answer.isPercent && isWithin(answer.value / 100, expected, tolerance)) {
      return fourfold.gettext("If that is a percentage, add the % sign.");
    }
    const isClose = isWithin(answer.value, expected, Math.min(5.5 / 10 ** places, Math.abs(expected) / 10));
    return isClose ? fourfold.gettext("That is close: check the last digit, and round only at the end.") : getGenericFeedback();
  }

  function gradeChoice({ options }, selectedIndexes) {
    if (!selectedIndexes.length) return requestAnswer(fourfold.gettext("Choose an answer first."));
    const isCorrect = ([, correct]) => correct;
    const joinFeedback = (subset) => [...new Set(subset.map(([index]) => getText(index)))].filter(Boolean).join(" ");
    const selected = selectedIndexes.map((index) => options[index]);
    const incorrect = selected.filter((option) => !isCorrect(option));
    if (incorrect.length) return rejectAnswer(joinFeedback(incorrect) || getGenericFeedback());
    if (selected.length < options.filter(isCorrect).length) {
      return rejectAnswer(fourfold.gettext("What you ticked is right, but there is more."));
    }
    return acceptAnswer(joinFeedback(selected));
  }

  function gradeMatching({ items }, selectedIndexes) {
    if (selectedIndexes.includes("")) return requestAnswer(fourfold.gettext("Choose a letter for every item."));
    const incorrect = items.filter(([, optionIndex], index) => optionIndex !== Number(selectedIndexes[index]));
    if (!incorrect.length) return acceptAnswer();
    const feedback = [...new Set(incorrect.map(([index]) => getText(index)))].filter(Boolean).join(" ");
    const score = fourfold.gettext("{correct} of {total} right.", { correct: items.length - incorrect.length, total: items.length });
    return rejectAnswer(`${score} ${feedback || getGenericFeedback()}`);
  }

  function gradeGrid({ counts, mistakes }, texts, cellIndexes) {
    const values = texts.map((text) => fourfold.parseNumber(text, fourfold.numberSyntax).value);
    if (!values.every(Number.isInteger)) return requestAnswer(fourfold.gettext("Put a whole number in every cell."));
    const findDifferingCells = (expected) => cellIndexes.filter((cell, index) => values[index] !== expected[cell]);
    const faults = findDifferingCells(counts);
    if (!faults.length) return acceptAnswer();
    const mistake = mistakes.find(([, mistakenCounts]) => !findDifferingCells(mistakenCounts).length);
    const summary = fourfold.ngettext("The underlined cell is wrong.", "The {count} underlined cells are wrong.", faults.length);
    return { ...rejectAnswer(mistake ? getText(mistake[0]) : summary), faults };
  }

  const normalizeWords = (text) =>
    text.normalize("NFKC").toLowerCase().replace(/[−–]/g, "-").replace(/’/g, "'")
      .replace(/(?<=\p{L}{2})-(?=\p{L}{2})/gu, " ").replace(/\s+/g, " ").replace(/[.\s]+$/, "").trim();

  function gradeWords({ accepted }, [text]) {
    if (!text.trim()) return requestAnswer(fourfold.gettext("Type an answer first."));
    const isAccepted = accepted.some((index) => normalizeWords(getText(index)) === normalizeWords(text));
    return isAccepted ? acceptAnswer() : rejectAnswer(fourfold.gettext("Check the spelling, or open the solution."));
  }

  const GRADERS = { number: gradeNumber, words: gradeWords, grid: gradeGrid, radio: gradeChoice, checkbox: gradeChoice, matching: gradeMatching };
  return (form) => {
    const fields = new FormData(form);
    return GRADERS[form.dataset.kind](JSON.parse(form.dataset.key), [...fields.values()], [...fields.keys()]);
  };
})();

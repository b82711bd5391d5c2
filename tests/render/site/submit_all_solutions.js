// Submits each solution's displayed answer, in every variant.
// Returns true for each that is graded right, and a description of each that is not.
() => {
  document.body.hidden = true; // avoids a layout after every step
  const results = [];
  for (const section of document.querySelectorAll(".exercise")) {
    for (let variantIndex = 0; variantIndex <= section.querySelectorAll("template").length; variantIndex++) {
      section.querySelectorAll(".question").forEach((form, questionIndex) => {
        const answer = section.querySelector(`.answers > [value="${questionIndex + 1}"]`);
        const inputs = [...form.querySelectorAll("input")];
        if (form.dataset.kind === "number") inputs[0].value = answer.textContent;
        else if (form.dataset.kind === "grid") {
          const solvedCells = answer.querySelectorAll(".cell");
          form.querySelectorAll(".cell").forEach((cell, cellIndex) => {
            for (const input of cell.querySelectorAll("input")) input.value = solvedCells[cellIndex].lastChild.textContent;
          });
        } else if (answer) {
          const correctLabels = answer.textContent.split("; ");
          for (const input of inputs) {
            const label = input.nextElementSibling.textContent;
            input.checked = label === answer.textContent || (input.type === "checkbox" && correctLabels.includes(label));
          }
        } else return;
        form.requestSubmit();
        results.push(form.dataset.verdict === "right" || `${section.id}: ${answer.textContent}`);
      });
      [...section.querySelectorAll(".tools button")].find((button) => button.textContent === "New numbers")?.click();
    }
  }
  return results;
}

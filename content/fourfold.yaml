title: The confusion matrix
description: A short course on judging classifiers, with exercises that check your answers.
language: en-GB
nav: [lessons, exercises, glossary]

worksheets:
  - {name: level-1, title: "Level 1: Recognition", pages: exercises, levels: 1, download: true}
  - {name: level-2, title: "Level 2: Application", pages: exercises, levels: 2, download: true}
  - {name: level-3, title: "Level 3: Analysis", pages: exercises, levels: 3, download: true}
  - {name: level-4, title: "Level 4: Synthesis", pages: exercises, levels: 4, download: true}
  - {name: level-5, title: "Level 5: Mastery", pages: exercises, levels: 5, download: true}
  - name: exam
    title: Exam
    instructions: Answer every question, and show your working.
    pages: exam
    forms: 3
    seed: example # choose your own for a real exam
  - name: pooled-exam
    title: Pooled exam
    exercises: [exam#panels, exam#rare-event]
    pools:
      - {tags: pool-rates, draw: 2}
    shuffle_exercises: true
    forms: 3
    seed: pooled example
handbook: true
exports: {variants: 5}

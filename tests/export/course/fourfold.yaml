title: "R&D :: <b>in/out</b>"
exports:
  shuffle: false
  variants: 4

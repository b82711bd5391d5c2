"""Footnotes and link definitions, which follow their uses when a page is cut into sections."""

from dataclasses import dataclass

from fourfold.diagnostics import DiagnosticCollector
from fourfold.markup.nodes import Block, FootnoteDefinition, LinkDefinition
from fourfold.markup.source import Line, LineMap, Lines, find_labels, trim_blank_lines


@dataclass(frozen=True)
class Definitions:
    lines_by_label: dict[str, list[Line]]  # a footnote's label starts with ^

    def append_used(self, lines: Lines) -> Lines:
        """Return `lines` followed by the definitions that they use."""
        if not self.lines_by_label:
            return lines
        completed, used_labels = list(lines), set()
        for line in completed:  # it grows, because a footnote may use a link
            for label in find_labels(line.text):
                if label in self.lines_by_label and label not in used_labels:
                    used_labels.add(label)
                    completed += [Line(line.number, ""), *self.lines_by_label[label]]
        return completed


def extract_definitions(
    blocks: list[Block], available: LineMap, problems: DiagnosticCollector
) -> tuple[Definitions, list[Block]]:
    """Return the definitions among `blocks`, removed from `available`, and the other blocks."""
    lines_by_label: dict[str, list[Line]] = {}
    others = []
    for block in blocks:
        if not isinstance(block, FootnoteDefinition | LinkDefinition):
            others.append(block)
            continue
        label = f"^{block.label}" if isinstance(block, FootnoteDefinition) else block.label
        lines = trim_blank_lines([available[index] for index in range(block.start, block.end)])
        for index in range(block.start, block.start + len(lines)):
            del available[index]
        # Or a note on an exam question or a solution could appear in another section.
        if lines_by_label.get(label, lines)[0].text.split() != lines[0].text.split():
            problems.add(lines[0].number, f"[{label}] is defined twice on this page. Rename one.")
        lines_by_label[label] = lines
    return Definitions(lines_by_label), others

"""Evaluates a template with one set of values."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from fourfold.course.expressions.display import BlockValue, MarkdownBlock, needs_parentheses
from fourfold.course.expressions.functions import FUNCTIONS
from fourfold.course.expressions.interpreter import (
    bind_loop_variable,
    evaluate_expression,
    is_truthy,
)
from fourfold.course.expressions.scope import Interpolation, Scope
from fourfold.course.model import Embed, Text
from fourfold.course.template import ControlNode, Node, OutputNode, Template, TextNode
from fourfold.diagnostics import DiagnosticCollector
from fourfold.errors import FourfoldError
from fourfold.markup.syntax import EMBED_CHARACTER

_STEPS_PER_ERROR = 200  # so that a loop cannot repeat an error without end


def fill_template(template: Template, scope: Scope, problems: DiagnosticCollector) -> Text:
    """Return `template` evaluated in `scope`. Errors in its tags go to `problems`."""
    return _Filler(template.numbers, scope, problems).fill(template.nodes)


def fill_inline_template(template: Template, scope: Scope, problems: DiagnosticCollector) -> Text:
    """Fill the template of a prompt or a choice, in which a figure or table is an error."""
    return _Filler(template.numbers, scope, problems, inline=True).fill(template.nodes)


def fill_plain_template(template: Template, scope: Scope, problems: DiagnosticCollector) -> str:
    """Fill the template of feedback, which is plain text and not Markdown."""
    filler = _Filler(template.numbers, scope, problems, inline=True, plain=True)
    return filler.fill(template.nodes).markdown


@dataclass
class _Filler:
    numbers: tuple[int, ...]
    scope: Scope
    problems: DiagnosticCollector
    inline: bool = False
    plain: bool = False
    pieces: list[str] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    embeds: list[Embed] = field(default_factory=list)

    def fill(self, nodes: Sequence[Node]) -> Text:
        """Evaluate `nodes` and return the text, with the source line of each of its lines."""
        self._write_nodes(nodes)
        markdown = "".join(self.pieces).removeprefix("\n").rstrip()
        lines = self.lines[: markdown.count("\n") + 1] or self.numbers[:1]
        return Text(markdown, tuple(lines), tuple(self.embeds))

    def _write_nodes(self, nodes: Sequence[Node]) -> None:
        for node in nodes:
            if isinstance(node, TextNode):
                self.pieces.append(node.text)
                if node.line_index is not None:
                    self.lines.append(self.numbers[node.line_index])
            elif self.scope.remaining_steps >= 0:  # the step limit is reported once
                try:
                    if isinstance(node, OutputNode):
                        self._write_output(node)
                    else:
                        self._run_control(node)
                except FourfoldError as error:
                    self.problems.add_exception(self.numbers[node.line_index], error)
                    self.scope.remaining_steps -= _STEPS_PER_ERROR

    def _run_control(self, node: ControlNode) -> None:
        value = evaluate_expression(node.source, self.scope)
        if node.keyword == "set":
            self.scope.values[node.name] = value
        elif node.keyword == "for":
            for _ in bind_loop_variable(node.name, value, self.scope):
                first_piece = len(self.pieces)
                self._write_nodes(node.body)
                self.scope.consume_steps(sum(map(len, self.pieces[first_piece:])) // 4)
        else:
            self._write_nodes(node.body if is_truthy(value) else node.else_body)

    def _write_output(self, node: OutputNode) -> None:
        if node.malformed_name:
            self._write_malformed_tag(node)
            return
        value = evaluate_expression(node.source, self.scope)
        self.scope.interpolations.append(
            Interpolation(self.numbers[node.line_index], node.source, value)
        )
        if isinstance(value, BlockValue) and not (
            self.inline or node.is_in_table or node.mode != "markdown"
        ):
            self._write_block_value(value, node)
        else:
            text = self.scope.formatter.format(value, "plain" if self.plain else node.mode)
            self.pieces.append(
                f"({text})" if node.has_exponent and needs_parentheses(value) else text
            )

    def _write_malformed_tag(self, node: OutputNode) -> None:
        """Write `node.tag` as literal text, or raise if it starts with a defined name: {{m.tp}}.

        Outside Markdown mode a bare name never raises, because {{n}} is valid TeX.
        """
        self.pieces.append(node.tag)
        content = node.tag.strip("{}- ")
        is_defined = node.malformed_name in self.scope.values or node.malformed_name in FUNCTIONS
        if is_defined and (node.mode == "markdown" or content != node.malformed_name):
            raise FourfoldError(f"write '{{{{ {content} }}}}', with two braces and then a space.")

    def _write_block_value(self, value: BlockValue, node: OutputNode) -> None:
        """Write a table, worked step or embed as a block of its own in the same container."""
        if isinstance(value, MarkdownBlock):
            markdown = value.markdown
        else:
            markdown = EMBED_CHARACTER
            self.embeds.append(value)
        text = f"{markdown}\n\n" if node.starts_list_item else f"\n\n{markdown}\n\n"
        self.pieces.append(text.replace("\n", f"\n{node.continuation_prefix}"))
        self.lines += [self.numbers[node.line_index]] * text.count("\n")

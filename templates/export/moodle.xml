<?xml version="1.0" encoding="UTF-8"?>
<!-- {{ signature }} -->
{# Each text has its own set of files. #}
{% macro text(html) -%}
<text>{{ resolve_urls(html) }}</text>
{%- for name, content in encode_images(html).items() %}<file name="{{ name }}" path="/" encoding="base64">{{ content }}</file>{% endfor %}
{%- endmacro %}
<quiz>
{% for category in categories %}
<question type="category">
  <category><text>{{ category.path }}</text></category>
</question>
{% for question in category.questions %}
{% set part = question.parts[0] %}
<question type="{{ question.kind }}">
  <name><text>{{ gettext("{title}, variant {number}", title=category.title, number=loop.index) if loop.length > 1 else category.title }}</text></name>
  <questiontext format="html">{{ text(question.text) }}</questiontext>
  <generalfeedback format="html">{{ text(question.feedback) }}</generalfeedback>
  <defaultgrade>{{ question.parts|sum(attribute="points") }}</defaultgrade>
  <penalty>{{ 1 if question.kind == "truefalse" else 0.3333333 }}</penalty>
  <idnumber>{{ category.id }}-{{ loop.index }}</idnumber>
  {% if question.kind == "numerical" %}
  {# The first answer that matches wins. #}
  {% for value in (part.correct,) + part.mistakes %}
  <answer fraction="{{ 100 if loop.first else 0 }}">
    <text>{{ value.center }}</text>
    <tolerance>{{ value.tolerance }}</tolerance>
    <feedback format="html">{{ text(value.feedback) }}</feedback>
  </answer>
  {% endfor %}
  {% elif question.kind == "multichoice" %}
  <single>true</single>
  <shuffleanswers>false</shuffleanswers>
  <answernumbering>abc</answernumbering>
  {% for option in part.options %}
  <answer fraction="{{ 100 if option.correct else 0 }}" format="html">
    {{ text(option.text) }}
    <feedback format="html">{{ text(option.feedback) }}</feedback>
  </answer>
  {% endfor %}
  {% elif question.kind == "truefalse" %}
  {% for option in part.options %}
  <answer fraction="{{ 100 if option.correct else 0 }}">
    <text>{{ "true" if loop.first else "false" }}</text>
    <feedback format="html">{{ text(option.feedback) }}</feedback>
  </answer>
  {% endfor %}
  {% elif question.kind == "matching" %}
  <shuffleanswers>false</shuffleanswers>
  <partiallycorrectfeedback format="html">{{ text(part.incorrect_feedback) }}</partiallycorrectfeedback>
  <incorrectfeedback format="html">{{ text(part.incorrect_feedback) }}</incorrectfeedback>
  {% for item, index in part.items %}
  <subquestion format="html">{{ text(item) }}<answer><text>{{ part.options[index] }}</text></answer></subquestion>
  {% endfor %}
  {# An option that answers no item is a subquestion without text. #}
  {% for option in part.options if option not in part.correct_options %}
  <subquestion format="html"><text></text><answer><text>{{ option }}</text></answer></subquestion>
  {% endfor %}
  {% elif question.kind == "essay" %}
  <responseformat>editor</responseformat>
  <responserequired>1</responserequired>
  <responsefieldlines>{{ 5 if part.line_count <= 5 else 10 if part.line_count <= 10 else 15 }}</responsefieldlines>
  <attachments>0</attachments>
  <attachmentsrequired>0</attachmentsrequired>
  <graderinfo format="html">{{ text(part.key or question.feedback) }}</graderinfo>
  <responsetemplate format="html"><text></text></responsetemplate>
  {% endif %}
  {% for hint in question.hints if question.kind != "essay" %}
  <hint format="html">{{ text(hint) }}</hint>
  {% endfor %}
  <tags>{% for tag in category.tags %}<tag><text>{{ tag }}</text></tag>{% endfor %}</tags>
</question>
{% endfor %}
{% endfor %}
</quiz>

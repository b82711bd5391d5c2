<?xml version="1.0" encoding="UTF-8"?>
{% macro material(html, convert=convert_text) -%}
<material><mattext texttype="text/html">{{ convert(html) }}</mattext></material>
{%- endmacro %}
{% macro field(label, entry) -%}
<qtimetadatafield><fieldlabel>{{ label }}</fieldlabel><fieldentry>{{ entry }}</fieldentry></qtimetadatafield>
{%- endmacro %}
{% macro feedback(ident, html) -%}
{% if html %}<itemfeedback ident="{{ ident }}"><flow_mat>{{ material(html, convert_feedback) }}</flow_mat></itemfeedback>{% endif %}
{%- endmacro %}
{% macro show(ident, html, choice=none) -%}
{% if html %}<respcondition continue="Yes"><conditionvar>{% if choice %}<varequal respident="r">{{ choice }}</varequal>{% else %}<other/>{% endif %}</conditionvar><displayfeedback feedbacktype="Response" linkrefid="{{ ident }}"/></respcondition>{% endif %}
{%- endmacro %}
<questestinterop xmlns="http://www.imsglobal.org/xsd/ims_qtiasiv1p2">
<assessment ident="{{ id }}" title="{{ title }}">
<section ident="root_section">
{% for group in groups %}
<section ident="{{ group.id }}" title="{{ group.title }}">
<selection_ordering><selection>
  <selection_number>1</selection_number>
  <selection_extension><points_per_item>{{ "%g"|format(group.points) }}</points_per_item></selection_extension>
</selection></selection_ordering>
{% for item in group.items %}
{% set part = item.part %}
{% set is_matching = item.kind == "matching_question" %}
{% set options = () if is_matching else part.options|default(()) %}
{# Canvas sorts feedback by words such as "all" in its id, so choices are only numbered. #}
{% set choice = "c%03d" %}
<item ident="{{ group.id }}_{{ loop.index }}" title="{{ group.title }}">
  <itemmetadata><qtimetadata>
    {{ field("question_type", item.kind) }}
    {{ field("points_possible", "%g"|format(group.points)) }}
  </qtimetadata></itemmetadata>
  <presentation>
    {{ material(item.text) }}
    {% if is_matching %}
    {% for text, _ in part.items %}
    <response_lid ident="response_{{ loop.index }}">{{ material(text) }}<render_choice>
      {% for option in part.options %}
      <response_label ident="{{ choice|format(loop.index) }}"><material><mattext texttype="text/plain">{{ option }}</mattext></material></response_label>
      {% endfor %}
    </render_choice></response_lid>
    {% endfor %}
    {% elif options %}
    <response_lid ident="r" rcardinality="{{ 'Multiple' if part.multiple else 'Single' }}"><render_choice>
      {% for option in options %}
      <response_label ident="{{ choice|format(loop.index) }}">{{ material(option.text) }}</response_label>
      {% endfor %}
    </render_choice></response_lid>
    {% else %}
    <response_str ident="r" rcardinality="Single">
      <render_fib{% if item.kind == "numerical_question" %} fibtype="Decimal"{% endif %}><response_label ident="a"/></render_fib>
    </response_str>
    {% endif %}
  </presentation>
  <resprocessing>
    <outcomes><decvar varname="SCORE" vartype="Decimal" minvalue="0" maxvalue="100"/></outcomes>
    {{ show("general_fb", item.general_feedback) }}
    {% for option in options %}
    {{ show(choice|format(loop.index) ~ "_fb", option.feedback, choice|format(loop.index)) }}
    {% endfor %}
    {% if is_matching %}
    {% for _, index in part.items %}
    <respcondition><conditionvar><varequal respident="response_{{ loop.index }}">{{ choice|format(index + 1) }}</varequal></conditionvar><setvar varname="SCORE" action="Add">{{ "%.2f"|format(100 / loop.length) }}</setvar></respcondition>
    {% endfor %}
    {% else %}
    <respcondition continue="No">
      {% if item.kind == "essay_question" %}
      <conditionvar><other/></conditionvar>
      {% else %}
      <conditionvar>
        {% if item.kind == "numerical_question" %}
        {% set lower, upper = compute_bounds(part.correct) %}
        <or>
          {# Without a margin, Instructure's qti gem derives one with a floating-point error. #}
          <varequal respident="r" margin="{{ part.correct.tolerance }}" margintype="absolute">{{ part.correct.center }}</varequal>
          <and><vargte respident="r">{{ lower }}</vargte><varlte respident="r">{{ upper }}</varlte></and>
        </or>
        {% elif item.kind == "short_answer_question" %}
        {% for spelling in part.spellings %}
        <varequal respident="r">{{ spelling }}</varequal>
        {% endfor %}
        {% elif part.multiple %}
        <and>
          {% for option in options %}
          {% if not option.correct %}<not>{% endif %}<varequal respident="r">{{ choice|format(loop.index) }}</varequal>{% if not option.correct %}</not>{% endif +%}
          {% endfor %}
        </and>
        {% else %}
        {% for option in options %}
        {% if option.correct %}<varequal respident="r">{{ choice|format(loop.index) }}</varequal>{% endif %}
        {% endfor %}
        {% endif %}
      </conditionvar>
      <setvar varname="SCORE" action="Set">100</setvar>
      {% endif %}
    </respcondition>
    {% endif %}
    {{ show("general_incorrect_fb", item.incorrect_feedback) }}
  </resprocessing>
  {{ feedback("general_fb", item.general_feedback) }}
  {{ feedback("general_incorrect_fb", item.incorrect_feedback) }}
  {% for option in options %}
  {{ feedback(choice|format(loop.index) ~ "_fb", option.feedback) }}
  {% endfor %}
</item>
{% endfor %}
</section>
{% endfor %}
</section>
</assessment>
</questestinterop>

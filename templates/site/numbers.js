// Parses a typed answer: a number or an arithmetic expression, with an optional label and unit.

/**
 * Parse `text` with the separators and words of `syntax`, which the build takes from the language.
 * Return `{ value, places, isPercent }`, or `{ error }` with "syntax" or "unequal". `value` is null
 * for "undefined", and `places` is the count of typed decimals, or null for an expression.
 */
fourfold.parseNumber = (() => {
  "use strict";

  const MAX_LENGTH = 200;
  const MAX_EXPONENT = 99n;
  const MAX_MAGNITUDE = 10n ** 300n;
  const UNDEFINED = /^(undefined|undef|not ?defined|nan|n ?\/? ?a|none)\.?$/;
  const LABEL = /^(\p{L}.*)?$/u;
  // Up to three words. One Latin letter needs a space before it, so that 4x is not 4.
  const UNIT = /(?:(?<=[\d)%\p{Sc}]) |(?<=\d)(?=\p{L}{2}|[^\P{L}a-z]))(\p{L}[\p{L}\p{M}]*(?:[ \/-][\p{L}\p{M}]+){0,2}(?:\^[23])?)$/u;
  const TOKEN = /(?:[1-9]\d{0,2}(?:[ ']\d{3})+(?!\d)|[.,]?\d)[\d.,]*(?:e[+-]?\d+)?|[^\s\p{Sc}]/gu;
  const SUPERSCRIPT = /[⁺⁻]?[⁰¹²³⁴-⁹]+/g;
  const VULGAR_FRACTION = /[¼-¾⅐-⅞]/g; // bracketed before NFKC, which would turn 1½ into 11/2

  class ParseError extends Error {}

  // Arithmetic is exact, on [numerator, denominator] pairs of BigInts. null is "undefined".
  const getMagnitude = (integer) => (integer < 0n ? -integer : integer);
  const computeGcd = (a, b) => (b ? computeGcd(b, a % b) : a);

  function createFraction(numerator, denominator) {
    if (!denominator) return null;
    if (getMagnitude(numerator) > MAX_MAGNITUDE || getMagnitude(denominator) > MAX_MAGNITUDE) throw new ParseError();
    const divisor = getMagnitude(computeGcd(numerator, denominator)) * (denominator < 0n ? -1n : 1n);
    return [numerator / divisor, denominator / divisor];
  }

  const OPERATIONS = {
    "+": ([a, b], [c, d]) => createFraction(a * d + c * b, b * d),
    "-": ([a, b], [c, d]) => createFraction(a * d - c * b, b * d),
    "*": ([a, b], [c, d]) => createFraction(a * c, b * d),
    "/": ([a, b], [c, d]) => createFraction(a * d, b * c),
    "^": ([a, b], [c, d]) => {
      if (d !== 1n || getMagnitude(c) > MAX_EXPONENT) throw new ParseError();
      return c < 0n ? createFraction(b ** -c, a ** -c) : createFraction(a ** c, b ** c);
    },
  };
  const applyOperator = (operator, left, right) => left && right && OPERATIONS[operator](left, right);

  /** Return the integer digits and the decimal digits of the unsigned `mantissa`. */
  function splitDigits(mantissa, { decimal, group, groupSize }) {
    const separator = `[${group} ']`; // spaces and apostrophes group digits in every language
    const grouped = `[1-9]\\d{0,2}(?:(?:${separator}\\d{3})*|(?:${separator}\\d{${groupSize}})*)${separator}\\d{3}`;
    // The language's reading wins. If it has none, as for 0,889 in English, either mark is the decimal one.
    const match =
      mantissa.match(`^(${grouped}|\\d*)(?:[${decimal}](\\d*))?$`) ??
      mantissa.match(/^([\d ']*)[.,](\d*)$/);
    if (!match) throw new ParseError();
    return [match[1].replace(/\D/g, ""), match[2] ?? ""];
  }

  /** Return the exact `value` of the numeric `token`, and its count of decimal `places`. */
  function parseLiteral(token, syntax) {
    if (!/\d/.test(token ?? "")) throw new ParseError();
    const [mantissa, exponent = "0"] = token.split("e");
    const [integerDigits, decimalDigits] = splitDigits(mantissa, syntax);
    const significand = createFraction(BigInt(integerDigits + decimalDigits), 10n ** BigInt(decimalDigits.length));
    const value = applyOperator("*", significand, applyOperator("^", [10n, 1n], [BigInt(exponent), 1n]));
    return { value, places: decimalDigits.length - Number(exponent) };
  }

  /** Evaluate `tokens` by recursive descent, with the usual precedence. */
  function evaluateTokens(tokens, syntax) {
    let position = 0;
    const consumeToken = (...expected) => expected.includes(tokens[position]) && tokens[position++];

    function parseOperations(operators, parseOperand) {
      let value = parseOperand();
      for (let operator; (operator = consumeToken(...operators)); ) value = applyOperator(operator, value, parseOperand());
      return value;
    }
    const parseSum = () => parseOperations(["+", "-"], () => parseOperations(["*", "/"], parseFactor));

    function parseFactor() {
      const sign = consumeToken("+", "-") || "+";
      const base = parseAtom();
      const power = consumeToken("^") ? applyOperator("^", base, parseFactor()) : base;
      return applyOperator(sign, [0n, 1n], power);
    }

    function parseAtom() {
      const isBracketed = consumeToken("(");
      const value = isBracketed ? parseSum() : parseLiteral(tokens[position++], syntax).value;
      if (isBracketed && !consumeToken(")")) throw new ParseError();
      return consumeToken("%") ? applyOperator("/", value, [100n, 1n]) : value;
    }

    const value = parseSum();
    if (position < tokens.length) throw new ParseError();
    return value;
  }

  /** Return `text` without its unit. A word that would change the value, such as "million", is an error. */
  function stripUnit(text, { percentWords, scaleWords }) {
    const match = text.match(UNIT);
    if (!match) return text;
    const expression = text.slice(0, match.index);
    if (percentWords.includes(match[1])) return `${expression}%`;
    const words = match[1].split(/[ \/-]/).flatMap((word) => [word, word.replace(/s$/, "")]);
    if (words.some((word) => scaleWords.includes(word) || percentWords.includes(word))) throw new ParseError();
    return expression;
  }

  const isUndefined = (text, syntax) => UNDEFINED.test(text) || syntax.undefinedWords.includes(text.replace(/\.$/, ""));

  /** Return the exact `value`, the `places` and `isPercent` of one side of an equation. */
  function parseSide(text, syntax) {
    if (isUndefined(text, syntax)) return { value: null, places: null, isPercent: false };
    const tokens = stripUnit(text.replace(/(?<=\D)\.$/, ""), syntax).match(TOKEN) ?? [];
    const value = evaluateTokens(tokens, syntax);
    const isPercent = value !== null && tokens.at(-1) === "%";
    const literal = tokens.slice(/^[+-]$/.test(tokens[0]) ? 1 : 0, isPercent ? -1 : undefined);
    const places = literal.length === 1 ? parseLiteral(literal[0], syntax).places + (isPercent ? 2 : 0) : null;
    return { value, places, isPercent };
  }

  /** Return whether two sides differ by less than one unit in the last typed place of either. */
  function areSidesEqual(left, right) {
    if (!left.value || !right.value) return left.value === right.value;
    const [numerator, denominator] = applyOperator("-", left.value, right.value);
    const isBelowLastPlace = ({ places }) =>
      places !== null && getMagnitude(numerator) * 10n ** BigInt(Math.max(places, 0)) < denominator;
    return !numerator || [left, right].some(isBelowLastPlace);
  }

  const normalizeText = (text) =>
    text.replace(SUPERSCRIPT, "^$&").replace(VULGAR_FRACTION, "($&)").normalize("NFKC").toLowerCase().replace(/\s+/g, " ")
      .replace(/[−–]/g, "-").replace(/[⁄÷]/g, "/").replace(/’/g, "'").replaceAll("**", "^")
      .replace(/[×·⋅]|(?<=[\d)%]) x (?=[\d(.])|x(?= ?10 ?\^)/g, "*");

  return (text, syntax) => {
    if (text.length > MAX_LENGTH) return { error: "syntax" };
    const texts = normalizeText(text).split(/[=≈~]/).map((side) => side.trim());
    while (texts.length > 1 && LABEL.test(texts[0]) && !isUndefined(texts[0], syntax)) texts.shift();
    try {
      const sides = texts.map((side) => parseSide(side, syntax));
      const result = sides.at(-1);
      if (!sides.every((side) => areSidesEqual(side, result))) return { error: "unequal" };
      return { ...result, value: result.value && Number(result.value[0]) / Number(result.value[1]) };
    } catch (error) {
      if (error instanceof ParseError) return { error: "syntax" };
      throw error;
    }
  };
})();

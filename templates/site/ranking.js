// Matches a search query against the site's sections, and ranks the matches.

/** Return a function from a query to its ranked results, over the search index `pages`. */
fourfold.createSearcher = (pages, aliasGroups) => {
  "use strict";

  const WORD = /\p{L}{1,2}[+-](?![\p{L}\p{N}])|[\p{L}\p{N}][\p{L}\p{N}\p{M}]*/gu; // a sign counts in LR+
  const WORD_START = "(?<![\\p{L}\\p{N}])";
  const WORD_END = "(?![\\p{L}\\p{N}])";
  const ENGLISH_SUFFIX = /(?<=\p{L}{4})(?:i(?:cations?|ties|ty|ers?|e[sd]|ngs?|ons?|ces|x)|ying|e[sd]?|ly|y)$|(?<=\p{L}{2}[^\P{L}s])s$/u;
  // Without a list of suffixes for the language, an inflection is taken to be a vowel and one more letter.
  const OTHER_SUFFIX = /(?<=\p{L}{4})(?:[aeiou][mnrs]?|s)$/u;
  const suffixPattern = /^en\b/i.test(document.documentElement.lang) ? ENGLISH_SUFFIX : OTHER_SUFFIX;
  // The bonus for a section that defines the query, by the kind of evidence.
  const DEFINITION_SCORES = { bold: 25, term: 50, heading: 60 };
  const ALIAS_WEIGHT = 0.9;

  /** Lower-case `text` and drop its accents. Offsets are preserved, for excerpts. */
  const foldText = (text) =>
    text.replaceAll("İ", "I").toLowerCase().replace(/[À-ɏͰ-ӿḀ-ỿ]/g, (letter) => letter.normalize("NFD")[0]).replace(/[‐‑–−]/g, "-");
  const splitWords = (text) => foldText(text.normalize()).match(WORD) ?? [];
  /** Return the prefix that `word` shares with its inflections. */
  const getStem = (word) => word.replace(suffixPattern, "");
  /** Return a key that is equal for two spellings of one name, such as "F1-scores" and "f1 score". */
  const getNameKey = (words) => words.map(getStem).join("");

  /** Return the keys of `name`. "True negative (TN)" has two. */
  const getNameKeys = (name) => name.split(/[()]/).map((part) => getNameKey(splitWords(part))).filter(Boolean);

  const sections = pages.flatMap(([url, pageTitle, pageSections]) =>
    pageSections.map(([id, heading, text, definedTerms = [], boldTerms = []]) => ({
      url: url + (id && `#${encodeURIComponent(id)}`),
      title: heading ? `${pageTitle} › ${heading}` : pageTitle,
      text,
      folded: { name: foldText(heading || pageTitle), pageTitle: foldText(pageTitle), text: foldText(text) },
      nameWeight: heading ? 8 : 12,
      definitionScores: new Map(
        Object.entries({ bold: boldTerms, term: definedTerms, heading: [heading || pageTitle] }).flatMap(([kind, names]) =>
          names.flatMap(getNameKeys).map((key) => [key, DEFINITION_SCORES[kind]])),
      ),
    })));
  const aliasesByKey = new Map(aliasGroups.flatMap((names) => {
    const group = names.map(splitWords);
    return group.map((words) => [getNameKey(words), group]);
  }));

  /** Return a regular expression source for `word` with a hyphen anywhere: "multiclass" matches "multi-class". */
  const getWordSource = (word) => [...word].map((character) => character.replace("+", "\\+")).join("-?");
  const getPhraseSource = (words) => words.map((word) => getWordSource(getStem(word))).join("\\p{L}{0,5}[^\\p{L}\\p{N}]{1,3}");

  /** Return the patterns for a typed `word`, which may be inflected, unfinished or part of a compound. */
  function compileWord(word) {
    const source = getWordSource(getStem(word));
    const canBeInfix = word.length > 3 || /[^\0-\x7f]/.test(word);
    return { pattern: new RegExp(WORD_START + source, "gu"), infixPattern: canBeInfix ? new RegExp(source, "u") : null };
  }

  /** Return the pattern for an alias, which must occur whole: "AP" is not in "apart". */
  const compileAlias = (words) => ({
    pattern: new RegExp(`${WORD_START}${words.map(getWordSource).join("[ -]?")}s?${WORD_END}`, "gu"),
    infixPattern: null,
  });

  const createQuery = (words, terms, weight) => ({
    terms,
    weight,
    nameKey: getNameKey(words),
    phrasePattern: terms.length > 1 ? new RegExp(WORD_START + getPhraseSource(words), "u") : terms[0].pattern,
  });

  /** Return the query for `words`, and one for each alias of the longest metric name among them. */
  function expandQuery(words) {
    const queries = [createQuery(words, words.map(compileWord), 1)];
    for (let length = words.length; length && queries.length === 1; length--) {
      for (let start = 0; start + length <= words.length; start++) {
        const [before, after] = [words.slice(0, start), words.slice(start + length)];
        for (const alias of aliasesByKey.get(getNameKey(words.slice(start, start + length))) ?? []) {
          const terms = [...before.map(compileWord), compileAlias(alias), ...after.map(compileWord)];
          queries.push(createQuery([...before, ...alias, ...after], terms, ALIAS_WEIGHT));
        }
      }
    }
    return queries;
  }

  const hasMatch = (text, pattern) => text.search(pattern) >= 0;

  function scoreTerm({ folded, nameWeight }, { pattern, infixPattern }) {
    const score = nameWeight * hasMatch(folded.name, pattern) + Math.min(4, folded.text.match(pattern)?.length ?? 0);
    if (!score && infixPattern?.test(`${folded.name} ${folded.text}`)) return 0.6;
    return score + 0.5 * hasMatch(folded.pageTitle, pattern);
  }

  /** Return 0 unless `section` has every term of `query`, and at least one outside its page's title. */
  function scoreSection(section, { terms, weight, nameKey, phrasePattern }) {
    const scores = terms.map((term) => scoreTerm(section, term));
    if (scores.includes(0) || Math.max(...scores) <= 0.5) return 0;
    const meanScore = scores.reduce((sum, score) => sum + score) / scores.length;
    const phraseScore = 6 * hasMatch(section.folded.name, phrasePattern) + 4 * hasMatch(section.folded.text, phrasePattern);
    return weight * (meanScore + phraseScore + (section.definitionScores.get(nameKey) ?? 0));
  }

  /** Return the start and end offsets, in the text of `section`, of the best match for `queries`. */
  function findMatchRange({ folded: { text } }, queries) {
    const terms = queries.flatMap((query) => query.terms);
    const patterns = [...queries.map((query) => query.phrasePattern), ...terms.flatMap((term) => [term.pattern, term.infixPattern ?? []].flat())];
    for (const { source } of patterns) {
      const match = new RegExp(`${source}\\p{L}{0,12}`, "u").exec(text);
      if (match) return [match.index, match.index + match[0].length];
    }
    return [0, 0];
  }

  return (queryText) => {
    const words = splitWords(queryText).slice(0, 12);
    if (!words.length) return [];
    const queries = expandQuery(words);
    return sections
      .map((section) => ({ section, score: Math.max(...queries.map((query) => scoreSection(section, query))) }))
      .filter(({ score }) => score)
      .sort((a, b) => b.score - a.score)
      .map(({ section }) => ({ ...section, findMatchRange: () => findMatchRange(section, queries) }));
  };
};

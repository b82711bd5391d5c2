// Translates the scripts' messages by `fourfold.messages`, which the build takes from the catalog.
(() => {
  "use strict";

  const fillPlaceholders = (template, values) => template.replace(/\{(\w+)\}/g, (text, name) => values[name] ?? text);

  /** Set `messages` and `numberSyntax` to those of the page's language. The first one is the default. */
  fourfold.selectLanguage = (settingsByLanguage) =>
    Object.assign(fourfold, settingsByLanguage[document.documentElement.lang] ?? Object.values(settingsByLanguage)[0]);

  /** Return the translation of `message`, with `values` in its placeholders. */
  fourfold.gettext = (message, values = {}) => fillPlaceholders(fourfold.messages?.[message]?.[0][0] ?? message, values);

  /** Apply `gettext` to the plural form for the integer `count`, which is the value of `{count}`. */
  fourfold.ngettext = (singular, plural, count, values = {}) => {
    // `formIndexes` has a digit for each count below 200. Larger counts repeat its second half.
    const [forms, formIndexes] = fourfold.messages?.[singular] ?? [];
    const template = forms?.[formIndexes[count < 200 ? count : 100 + (count % 100)] ?? 0] ?? (count === 1 ? singular : plural);
    return fillPlaceholders(template, { count, ...values });
  };
})();

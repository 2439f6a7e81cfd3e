// The names and writing directions of languages.

const RIGHT_TO_LEFT = new Set(["Adlm", "Arab", "Hebr", "Mand", "Nkoo", "Rohg", "Samr", "Syrc", "Thaa"]);
const names = new Intl.DisplayNames("en", { type: "language", languageDisplay: "standard" });

export function languageName(code) {
  return names.of(code);
}

/** `[code, name]` for each different code, by name. */
export function languageOptions(codes) {
  return [...new Set(codes)].map((code) => [code, languageName(code)]).sort((a, b) => a[1].localeCompare(b[1]));
}

/** Whether two language pairs differ at most in region and script. */
export function related(first, second) {
  return ["source", "target"].every((side) => first[side].split("-")[0] === second[side].split("-")[0]);
}

/** The language decides the direction, since an Arabic sentence may well begin with a Latin name. */
export function setLanguage(element, code) {
  element.lang = code;
  element.dir = !code ? "auto" : RIGHT_TO_LEFT.has(new Intl.Locale(code).maximize().script) ? "rtl" : "ltr";
}

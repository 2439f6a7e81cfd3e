// How memories and glossaries differ. `third` is an entry's field beside its text and translation.

const TABLES = [
  ["tsv", "TSV"],
  ["csv", "CSV"],
];

export const MEMORIES = {
  path: "memories",
  name: "memory",
  entry: "pair",
  third: "context",
  formats: [["tmx", "TMX"], ...TABLES],
  about: "A memory holds translations that you trust. Import TMX, tables, translated PO or XLIFF files, or two parallel text files.",
};

export const GLOSSARIES = {
  path: "glossaries",
  name: "glossary",
  entry: "term",
  third: "rule",
  formats: [["tbx", "TBX"], ...TABLES],
  about: "A glossary fixes how terms are translated, and applies by itself with the memory of the same name. Import TBX or tables.",
};

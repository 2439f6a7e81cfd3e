"""Scores of translations against references. The choices stand here so that a command can list them cheaply."""

METRICS = ("bleu", "chrf", "meteor", "ter")
TOKENIZERS = ("13a", "intl", "zh", "char", "none")

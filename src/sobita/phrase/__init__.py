"""The phrase-based engine: `training.train` builds a `model.PhraseModel`, and `engine.PhraseEngine` runs one."""

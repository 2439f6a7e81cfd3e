"""Finding out what works on a user's data: test sets, corpora from requests, and comparisons of methods."""

from typing import Literal, NamedTuple


class Method(NamedTuple):
    """A way to translate. With `adapt` other than `none` it has the memory, and its exact matches too."""

    description: str
    adapt: Literal["retrieval", "instance", "none"]
    finetuned: bool = False
    glossary: bool = False


METHODS = {
    "generic": Method("the model alone", "none"),
    "retrieval": Method("similar pairs from the memory, mixed in while decoding", "retrieval"),
    "instance": Method("a few gradient steps on the nearest pair, for each sentence", "instance"),
    "corpus": Method("the model fine-tuned on the memory", "none", finetuned=True),
    "corpus+retrieval": Method("the fine-tuned model, with similar pairs mixed in", "retrieval", finetuned=True),
    "retrieval+glossary": Method("similar pairs mixed in, and the glossary enforced", "retrieval", glossary=True),
}
CURVES = ("size", "post-editing")

"""Text as a person sees it: normalised sentences, each with its language and its place in the original."""

from heedful.text.markup.visible import has_attachment
from heedful.text.sentences import Sentence, read_sentences

__all__ = ["Sentence", "has_attachment", "read_sentences"]

"""What each token adds to a transcript, found by asking the source's own tokenizer."""

from collections.abc import Callable, Sequence

from weights import PortError

NO_VOCABULARY = "no vocabulary was found, so the port gives no text (add --vocabulary FILE)"


def spell(text_of: Callable[[list[int]], str], tokens: Sequence[int]) -> list[str]:
    """`text_of` gives the text of a run of tokens, with no merging of repeats.

    Each token is put between two others, as tokenizers treat the ends of a text differently.
    """
    texts = ((token, text_of([token])) for token in tokens)
    anchor, start = next(((t, text) for t, text in texts if text and text == text.strip()), (0, ""))
    if not start:
        raise PortError("No token of the vocabulary stands for any text. Check its file.")
    end = text_of([anchor, anchor]).removeprefix(start)
    return [text_of([anchor, t, anchor]).removeprefix(start).removesuffix(end) for t in tokens]

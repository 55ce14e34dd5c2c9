"""What each token adds to a transcript, found by asking the source's own tokenizer."""

from collections.abc import Callable, Sequence

from weights import PortError

NO_VOCABULARY = "no vocabulary was found, so the port gives no text (add --vocabulary FILE)"


def spell(text_of: Callable[[list[int]], str], tokens: Sequence[int]) -> list[str]:
    """`text_of` gives the text of a run of tokens, with no merging of repeats.

    Each token is put between two others, as tokenizers treat the ends of a text differently.
    """

    def is_plain(token: int) -> bool:
        text = text_of([token])
        return bool(text) and text == text.strip() and text_of([token, token]).endswith(text)

    if (anchor := next(filter(is_plain, tokens), None)) is None:
        raise PortError("No token of the vocabulary stands for any text. Check its file.")
    start = text_of([anchor])
    end = text_of([anchor, anchor]).removeprefix(start)
    return [text_of([anchor, t, anchor]).removeprefix(start).removesuffix(end) for t in tokens]

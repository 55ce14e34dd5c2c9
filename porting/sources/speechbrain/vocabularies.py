"""Find a recipe's tokenizer or labels, and load them into upstream's own classes."""

import tempfile
from pathlib import Path
from typing import Any

from porting.sources.files import check_file
from porting.sources.folder import Folder
from porting.sources.source import refuse
from porting.sources.speechbrain.hyperparams import Call
from porting.sources.speechbrain.recipe import Recipe
from porting.sources.speechbrain.saved_files import holder, locate, saved_entries
from weights import PortError
from weights.errors import explained

MEND = "Name the model's own with --vocabulary."
CLASSES = ("CTCTextEncoder", "TextEncoder", "CategoricalEncoder", "SentencePieceProcessor")
USUAL_NAMES = (
    "tokenizer.ckpt", "label_encoder.ckpt", "label_encoder.txt", "labelencoder.txt", "vocab.txt",
)  # fmt: skip


class WordPieces:
    """BERT's vocab.txt, as the AISHELL recipe uses it: characters with no spaces between."""

    def __init__(self, tokens: list[str]) -> None:
        self.tokens = tokens

    def decode_ids(self, ids: list[int]) -> str:
        spoken = (self.tokens[i] for i in ids if self.tokens[i] not in ("[PAD]", "[CLS]", "[SEP]"))
        return "".join(token.removeprefix("##") for token in spoken)


def find_vocabulary(recipe: Recipe, role: str) -> tuple[str, Path] | None:
    """Its name in a restored folder, and the file. `role` is the interface's name for it."""
    if recipe.options.vocabulary:
        file = check_file(Path(recipe.options.vocabulary))
        return file.name, file
    entry = recipe.entries.get(role)
    saved = [s for s in saved_entries(recipe) if s.entry.name in CLASSES]
    saved = [own] if isinstance(entry, Call) and (own := holder(recipe, entry)) else saved
    if len({s.entry for s in saved}) > 1:
        names = " and ".join(s.stem for s in saved)
        raise PortError(f"{recipe.run.hparams} has both {names}. {MEND}")
    if saved and (saved[0].path or recipe.run.weights.has(f"{saved[0].stem}.ckpt")):
        return locate(recipe, saved[0])
    trained = f"{recipe.entries.get('output_neurons')}_{recipe.entries.get('token_type')}.model"
    for folder in recipe.run.folders:
        if found := folder.find(trained, *USUAL_NAMES):
            return found.name, found
    if saved:
        return locate(recipe, saved[0])
    if isinstance(entry, Call) and entry.target.endswith("BertTokenizer.from_pretrained"):
        name = entry.kwargs.get("pretrained_model_name_or_path", *entry.args[:1])
        try:
            return "vocab.txt", Folder.open(str(name)).need("vocab.txt")
        except PortError as error:
            raise PortError(f"{error} Or name its vocab.txt with --vocabulary.") from error
    return None


def load_vocabulary(file: Path) -> tuple[Any, dict[int, str]]:
    """The tokenizer and its tokens. Any of the three kinds may be called tokenizer.ckpt."""
    start = check_file(file).read_bytes()[:4096]
    if b" => " in start:
        return _label_encoder(file)
    if b"[PAD]" not in start[:16]:
        return _sentencepiece(file)
    with explained(f"{file} is not a BERT vocabulary", MEND):
        tokens = file.read_text("utf-8-sig").removesuffix("\n").split("\n")
    return WordPieces(tokens), dict(enumerate(tokens))


def _label_encoder(file: Path) -> tuple[Any, dict[int, str]]:
    from speechbrain.dataio.encoder import CTCTextEncoder

    encoder = CTCTextEncoder()
    with (
        explained(f"{file} is not a label encoder's file", MEND),
        tempfile.TemporaryDirectory() as at,
    ):
        # Upstream's loader takes no byte order mark or empty line, and needs the closing part.
        lines = [
            f"{line.strip()}\n" for line in file.read_text("utf-8-sig").split("\n") if line.strip()
        ]
        if encoder.EXTRAS_SEPARATOR not in lines:
            lines += [encoder.EXTRAS_SEPARATOR, "'starting_index' => 0\n"]
        Path(at, "labels").write_text("".join(lines), "utf-8")
        encoder.load(Path(at, "labels"))
        if len(encoder.ind2lab) != len(encoder.lab2ind) or min(encoder.ind2lab) < 0:
            raise ValueError("an index is negative, or an index or a label stands twice")
        encoder.ignore_len()
        return encoder, {i: str(label).encode().decode() for i, label in encoder.ind2lab.items()}


def _sentencepiece(file: Path) -> tuple[Any, dict[int, str]]:
    from sentencepiece import SentencePieceProcessor

    with explained(f"{file} is not a SentencePiece model", MEND):
        model = SentencePieceProcessor(model_proto=file.read_bytes())
    if any(map(model.is_byte, range(model.vocab_size()))):
        refuse("A SentencePiece model with byte fallback")
    return model, {i: model.id_to_piece(i) for i in range(model.vocab_size())}

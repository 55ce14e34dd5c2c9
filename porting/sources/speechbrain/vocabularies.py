"""CTC vocabularies and class labels: each token, and the text that it stands for."""

import ast
import re
from dataclasses import replace
from pathlib import Path

from porting.options import Options
from porting.sources.files import Folder, check_file, read_json
from porting.sources.source import refuse
from weights import Description, PortError
from weights.errors import explained

Tokens = dict[int, tuple[str, str]]  # id -> (token, text)
MEND = "Name the model's own with --vocabulary."


def attach(description: Description, tokens: Tokens | None, blank: int) -> Description:
    """Outputs beyond the vocabulary, which recipes often have, stand for no text."""
    outputs = description.config["outputs"]
    if type(blank) is not int or not 0 <= blank < outputs:
        raise PortError(f"The blank index {blank!r} is not among the model's {outputs} outputs.")
    if tokens is None:
        note = (
            "No vocabulary was found, so the port gives logits but no text. Add --vocabulary FILE."
        )
        return replace(description, blank=blank, notes=[*description.notes, note])
    rows = [tokens.get(i, ("", "")) for i in range(outputs)]
    vocabulary, spellings = [row[0] for row in rows], [row[1] for row in rows]
    return replace(description, vocabulary=vocabulary, spellings=spellings, blank=blank)


def from_transformers(folders: list[Folder], options: Options) -> Tokens | None:
    def find(name: str) -> Path | None:
        return next(filter(None, (folder.find(name) for folder in folders)), None)

    file = check_file(Path(options.vocabulary)) if options.vocabulary else find("vocab.json")
    if file is None:
        return None
    settings, ids = read_json(find("tokenizer_config.json")), read_json(file)
    with explained(f"{file} is not a vocabulary for this model", MEND):
        if any(isinstance(entry, dict) for entry in ids.values()):  # MMS has one for each language
            ids = ids[options.settings.get("target_lang") or settings.get("target_lang") or "eng"]
        else:
            added = settings.get("added_tokens_decoder", {})
            ids |= read_json(find("added_tokens.json")) | {
                t["content"]: i for i, t in added.items()
            }

        def token(name: str, default: str) -> str:
            value = settings.get(name, default)
            return value["content"] if isinstance(value, dict) else value

        special = {
            token("word_delimiter_token", "|"): settings.get("replace_word_delimiter_char", " "),
            token("pad_token", "<pad>"): "",
        }
        case = str.lower if settings.get("do_lower_case") else str
        return {int(i): (name, case(special.get(name, name))) for name, i in ids.items()}


def from_label_encoder(file: Path) -> Tokens:
    """SpeechBrain's text format: `<Python literal> => <index>` lines, a rule, then extras."""
    with explained(f"{file} is not a label encoder's file", MEND):
        table = re.split(r"^={16}\s*$", file.read_text("utf-8-sig"), flags=re.MULTILINE)[0]
        tokens: Tokens = {}
        for line in filter(str.strip, table.split("\n")):
            literal, _, index = line.rpartition(" => ")
            label = str(ast.literal_eval(literal.strip()))
            if int(index) in tokens or int(index) < 0:
                raise ValueError(f"the index {int(index)} is negative or stands twice")
            tokens[int(index)] = (label, label.encode().decode())
        if not tokens:
            raise ValueError("it lists no labels")
        return tokens


def from_sentencepiece(file: Path) -> Tokens:
    from sentencepiece import SentencePieceProcessor

    with explained(f"{file} is not a SentencePiece model", MEND):
        model = SentencePieceProcessor(model_proto=file.read_bytes())
    tokens = {}
    for i in range(model.vocab_size()):
        if model.is_byte(i):
            refuse("A SentencePiece model with byte fallback")
        piece = model.id_to_piece(i)
        special = model.is_unknown(i) or model.is_control(i)
        tokens[i] = (piece, model.decode_ids([i]) if special else piece.replace("▁", " "))
    return tokens


def from_wordpiece(file: Path) -> Tokens:
    """BERT's vocab.txt, as the AISHELL recipe uses it: characters with no spaces between."""
    with explained(f"{file} is not a BERT vocabulary", MEND):
        names = file.read_text("utf-8-sig").removesuffix("\n").split("\n")
    silent = {"[PAD]", "[CLS]", "[SEP]"}
    return {i: (n, "" if n in silent else n.removeprefix("##")) for i, n in enumerate(names)}


def from_file(file: Path) -> Tokens:
    """Any of SpeechBrain's three kinds; all of them may be called tokenizer.ckpt."""
    start = check_file(file).read_bytes()[:4096]
    if b" => " in start:
        return from_label_encoder(file)
    return from_wordpiece(file) if b"[PAD]" in start[:16] else from_sentencepiece(file)

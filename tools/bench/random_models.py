"""Published architectures at full size, with random weights."""

from pathlib import Path

from parity_tests import checkpoints


def sepformer(folder: Path) -> None:
    from tools.train_sepformer import BLOCK, HYPERPARAMS, SIZES

    checkpoints.speechbrain(
        folder, HYPERPARAMS.format(block=BLOCK.format(**SIZES["full"]), **SIZES["full"])
    )


def resepformer(folder: Path) -> None:
    checkpoints.resepformer(
        folder, chunk=150, kernel=16, d_model=128, num_layers=8, nhead=8, d_ffn=1024
    )


def large(folder: Path) -> None:
    import transformers

    sizes = {
        "hidden_size": 1024,
        "num_hidden_layers": 24,
        "num_attention_heads": 16,
        "intermediate_size": 4096,
    }
    config = transformers.Wav2Vec2Config(**sizes, **checkpoints.LARGE_STYLE)
    checkpoints.randomize(transformers.Wav2Vec2ForCTC(config)).save_pretrained(folder)

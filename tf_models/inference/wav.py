"""WAV files in and out of the served graph.

The header is parsed here, since the DecodeWav op takes only the plainest kind.
"""

import tensorflow as tf

from tf_models.inference.checks import require
from tf_models.layers.basic import Tensor

Outputs = dict[str, Tensor]
MAX_CHUNKS = 1000  # before the samples; it bounds the time that a request can spend on its header
PCM, EXTENSIBLE = 1, 0xFFFE
# Recordings read from disk are mixed by the same rule: see porting.audio.
MIX_SECONDS, CANCELLED = 2, 0.1


def decode_wavs(wav: Tensor, rate: int) -> tuple[Tensor, Tensor]:
    """16-bit PCM WAV files [batch] -> mono audio [batch, samples] and lengths."""
    # The server does not enforce the declared rank, yet it folds tf.rank(wav) to that. It cannot
    # see through serialisation.
    sizes = tf.io.parse_tensor(tf.io.serialize_tensor(tf.strings.length(wav)), tf.int32)
    is_list = (tf.rank(sizes) == 1) & (tf.size(sizes) > 0)
    with tf.control_dependencies([require(is_list, "wav must be a list of one or more WAV files")]):
        files = tf.gather(wav, tf.range(tf.size(sizes)))  # an identity would be optimised away
    rows = tf.map_fn(
        lambda file: _mix(_decode(file, rate), MIX_SECONDS * rate),
        files,
        fn_output_signature=tf.RaggedTensorSpec([None], tf.float32, 0),
    )
    return rows.to_tensor(), tf.cast(rows.row_lengths(), tf.int32)


def _decode(file: Tensor, rate: int) -> Tensor:
    """One file -> [samples, channels]."""
    length = tf.cast(tf.strings.length(file), tf.int64)
    big_endian = _text(file, length, 0, 4) == "RIFX"
    shifts = tf.where(big_endian, tf.constant([24, 16, 8, 0], tf.int64), [0, 8, 16, 24])

    def words(data: Tensor, count: int) -> Tensor:
        """Unsigned 32-bit numbers. What the file lacks counts as zero."""
        octets = tf.reshape(tf.io.decode_raw(data, tf.uint8, fixed_length=4 * count), [count, 4])
        return tf.reduce_sum(tf.bitwise.left_shift(tf.cast(octets, tf.int64), shifts), 1)

    def size_of(chunk: Tensor) -> Tensor:
        return words(_text(file, length, chunk + 4, 4), 1)[0]

    def next_chunk(at: Tensor, form: Tensor, data: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        name, size = _text(file, length, at, 4), size_of(at)
        end = at + 8 + size
        # An odd chunk is followed by a zero, which some writers leave out.
        end += tf.where(_text(file, length, end, 1) == "\0", size % 2, 0)
        return end, tf.where(name == "fmt ", at, form), tf.where(name == "data", at, data)

    _, form, data = tf.while_loop(
        lambda at, form, data: (at + 8 <= length) & (tf.minimum(form, data) == 0),
        next_chunk,
        [tf.constant(at, tf.int64) for at in (12, 0, 0)],
        maximum_iterations=MAX_CHUNKS,
    )
    fields = words(_text(file, length, form + 8, 28), 7)
    high, low = fields // 65536, fields % 65536  # most fields are pairs of 16-bit numbers
    first, second = tf.where(big_endian, high, low), tf.where(big_endian, low, high)
    channels = tf.cast(second[0], tf.int32)
    # An extensible header has the real format at the start of a GUID.
    coding = tf.where(first[0] == EXTENSIBLE, tf.maximum(first[6], second[6]), first[0])
    is_wav = (_text(file, length, 0, 4) == ["RIFF", "RIFX", "RF64", "BW64"]) & (
        _text(file, length, 8, 4) == "WAVE"
    )
    is_whole = (tf.minimum(form, data) > 0) & (form + 24 <= length) & (size_of(form) >= 16)
    is_pcm16 = (coding == PCM) & (second[3] == 16)
    checks: list[tf.Operation] = []
    for condition, message in [
        (tf.reduce_any(is_wav), "this is not a WAV file"),
        (is_whole & (channels > 0), "the WAV file's header is cut off or damaged"),
        (is_pcm16, "the WAV file must hold 16-bit PCM samples; convert it"),
        (fields[1] == rate, f"the WAV file's sample rate must be {rate} Hz; resample it"),
    ]:
        with tf.control_dependencies(checks):  # in order, so that the message names the first fault
            checks = [require(condition, message)]

    with tf.control_dependencies(checks):
        # RF64 keeps the size in its first chunk. No request is large enough to need the high word.
        size = size_of(tf.where(_text(file, length, 12, 4) == "ds64", tf.cast(24, tf.int64), data))
        # A writer to a pipe leaves any number here. It is right if a chunk or a tag comes next.
        start = data + 8
        end = start + size + size % 2
        name = _text(file, length, end, 4)
        fits = (end + 8 + size_of(end) <= length) | (name == "LIST")
        is_chunk = tf.strings.regex_full_match(name, r"\w[\w ]{3}") & fits
        is_tag = tf.strings.regex_full_match(name, r"ID3[\x02-\x04]|TAG\C")
        is_right = is_chunk | is_tag | ((start + size <= length) & (end + 8 > length))
        size = tf.where(is_right, size, length - start)
        size -= size % (2 * second[0])
        raw = _text(file, length, start, size)
        samples = tf.cond(
            big_endian,
            lambda: tf.io.decode_raw(raw, tf.int16, little_endian=False),
            lambda: tf.io.decode_raw(raw, tf.int16),
        )
        return tf.reshape(tf.cast(samples, tf.float32), [-1, channels]) / 32768


def _text(file: Tensor, length: Tensor, at: Tensor, count: Tensor) -> Tensor:
    """Up to `count` bytes. Substr alone would fail past the end."""
    return tf.strings.substr(file, tf.minimum(length, at), tf.cast(count, tf.int64))


def _mix(audio: Tensor, stretch: int) -> Tensor:
    """The mean. Where that cancels nearly all the sound, inverted channels are turned over first.

    Each `stretch` of samples is judged alone, and the last takes the remainder too.
    """

    def mixed() -> Tensor:
        samples = tf.shape(audio)[0]
        ids = tf.minimum(tf.range(samples) // stretch, tf.maximum(samples // stretch - 1, 0))

        def average(x: Tensor) -> Tensor:
            return tf.math.segment_mean(x, ids)

        def variance(x: Tensor) -> Tensor:
            return average(tf.square(x - tf.gather(average(x), ids)))

        centred = audio - tf.gather(average(audio), ids)
        loudest = tf.gather(tf.argmax(average(tf.square(centred)), 1), ids)
        opposed = average(centred * tf.gather(centred, loudest[:, None], batch_dims=1)) < 0
        mean = tf.reduce_mean(audio, 1)
        turned = tf.gather(opposed != opposed[:, :1], ids)
        righted = tf.reduce_mean(tf.where(turned, -audio, audio), 1)
        cancels = variance(mean) < CANCELLED * variance(righted)
        return tf.where(tf.gather(cancels, ids), righted, mean)

    several = (tf.shape(audio)[1] > 1) & (tf.size(audio) > 0)
    return tf.cond(several, mixed, lambda: tf.reshape(audio, [-1]))


def encode_wavs(outputs: Outputs, rate: int) -> Outputs:
    def encode(row: tuple[Tensor, Tensor]) -> Tensor:
        tracks = tf.unstack(row[0][: row[1], :, None], axis=1)
        return tf.stack([tf.audio.encode_wav(track, rate) for track in tracks])

    rows = (outputs["sources"], outputs["lengths"])
    # The suffix makes the REST server answer in base64.
    return {
        "sources_bytes": tf.map_fn(encode, rows, fn_output_signature=tf.string),
        "lengths": rows[1],
    }

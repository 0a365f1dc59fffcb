"""Finding the stars that a group lists twice."""

import numpy as np
import pyarrow as pa

_HASHED_BYTES = 32
_LAST_BYTES = np.array([2**64 - 2 ** (64 - 8 * count) for count in range(9)], np.uint64)


def first_listings(ids: pa.ChunkedArray, group: np.ndarray) -> np.ndarray:
    """For each star, the row at which its id first appears in its group."""
    # Distinct hashes settle the usual case at a fraction of the cost of encoding the ids.
    if np.diff(np.sort(_hashes(ids.combine_chunks()) + group.astype(np.uint64))).all():
        return np.arange(len(ids))
    encoded = ids.combine_chunks().dictionary_encode()
    pairs = group.astype(np.int64) * len(encoded) + encoded.indices.to_numpy()
    _, first, listing = np.unique(pairs, return_index=True, return_inverse=True)
    return first[listing]


def _hashes(text: pa.Array) -> np.ndarray:
    """64 bits from the last `_HASHED_BYTES` of each string. pyarrow offers no hash."""
    if not len(text):
        return np.zeros(0, np.uint64)
    offsets = np.frombuffer(text.buffers()[1], np.int32, len(text) + 1, 4 * text.offset)
    characters = np.frombuffer(text.buffers()[2] or b"", np.uint8)[offsets[0] : offsets[-1]]
    padded = np.concatenate([np.zeros(_HASHED_BYTES, np.uint8), characters])
    words = np.ndarray(len(padded) - 7, "<u8", padded, strides=1)
    lengths, ends = np.diff(offsets), (offsets[1:] - offsets[0]).astype(np.intp)
    total = np.zeros(len(text), np.uint64)
    for back in range(8, min(int(lengths.max()), _HASHED_BYTES) + 8, 8):
        word = words[_HASHED_BYTES - back :][ends]
        if lengths.min() < back:  # keep only the string's own bytes
            word &= _LAST_BYTES.take(lengths - (back - 8), mode="clip")
        word ^= word >> np.uint64(29)
        total += word * np.uint64(0x9E3779B97F4A7C15 * (back + 1) % 2**64)
    return total

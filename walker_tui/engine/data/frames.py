"""Pictures for a replay buffer. A frame is kept once, however many stacks it is in, and packed."""

import numpy as np
from lz4 import block

from walker_tui.arrays import Array, Tensors, group, grouped
from walker_tui.networks.description import Image

CHUNK_BYTES = 2**20

Reference = tuple[int, int, int]  # a chunk's number, and where the frame starts and ends in it


class Frames:
    """A queue of compressed frames. A picture is known by a reference to each of its frames.

    They lie in chunks. A full chunk never changes, so every copy of the state can share it.
    """

    def __init__(self, image: Image) -> None:
        self._frames, self._frame_bytes = image.frames, image.size // image.frames
        self._chunks, self._newest = {0: b""}, 0
        self._background = b""  # the first frame; most of any other can be copied from it
        self._latest: dict[bytes, Reference] = {}

    def references_for(self, count: int) -> Array:
        """Room for those of so many pictures."""
        return np.zeros((count, self._frames, 3), np.int32)

    def add(self, *batches: Array) -> list[Array]:
        """Takes [picture, pixel] arrays of one size. They share frames with the last call's."""
        earlier, new = self._latest, dict[bytes, Reference]()
        chunk, references = bytearray(self._chunks[self._newest]), []
        for batch in batches:
            for row in batch.astype(np.uint8, copy=False).reshape(-1, self._frame_bytes):
                frame = row.tobytes()
                if not (reference := new.get(frame) or earlier.get(frame)):
                    reference = new[frame] = self._append(frame, chunk)
                references.append(reference)
        self._chunks[self._newest], self._latest = bytes(chunk), new
        return np.split(np.array(references, np.int32).reshape(-1, self._frames, 3), len(batches))

    def _append(self, frame: bytes, chunk: bytearray) -> Reference:
        if len(chunk) >= CHUNK_BYTES:
            self._chunks[self._newest] = bytes(chunk)
            self._newest += 1
            chunk.clear()
        self._background, start = self._background or frame, len(chunk)
        chunk += block.compress(frame, store_size=False, dict=self._background)
        return self._newest, start, len(chunk)

    def pictures(self, references: Array) -> Array:
        chunks, size, background = self._chunks, self._frame_bytes, self._background
        frames = [
            block.decompress(chunks[number][start:end], size, dict=background)
            for number, start, end in references.reshape(-1, 3).tolist()
        ]
        pixels = np.frombuffer(b"".join(frames), np.uint8)
        return pixels.reshape(*references.shape[:-2], self._frames * size)

    def keep_only(self, *references: Array) -> None:
        """Drops the chunks that are older than all of these."""
        numbers = [int(each[..., 0].min()) for each in references]
        oldest = min(numbers + [number for number, _, _ in self._latest.values()])
        self._chunks = {number: each for number, each in self._chunks.items() if number >= oldest}

    def state(self) -> Tensors:
        chunks = {str(n): np.frombuffer(chunk, np.uint8) for n, chunk in self._chunks.items()}
        return grouped("chunks", chunks) | {"background": np.frombuffer(self._background, np.uint8)}

    def load(self, state: Tensors) -> None:
        self._chunks = {int(n): chunk.tobytes() for n, chunk in group("chunks", state).items()}
        self._newest = max(self._chunks)
        self._background, self._latest = state["background"].tobytes(), {}

"""Pictures for a replay buffer. A frame is kept once, however many stacks it is in, and packed."""

import numpy as np
from lz4 import block

from walker_tui.arrays import Array, Tensors
from walker_tui.networks.description import Image

START, LENGTH = range(2)


class Frames:
    """A queue of compressed frames. A picture is known by a reference to each of its frames."""

    def __init__(self, image: Image) -> None:
        self._frames, self._frame_bytes = image.frames, image.size // image.frames
        self._packed, self._dropped = bytearray(), 0
        self._background = b""  # the first frame; most of any other can be copied from it
        self._latest: dict[bytes, tuple[int, int]] = {}

    def references_for(self, count: int) -> Array:
        """Room for those of so many pictures."""
        return np.zeros((count, self._frames, 2), np.int64)

    def add(self, pictures: Array) -> Array:
        """Takes [..., pixel]. Frames are shared within a call, and with the call before it."""
        earlier, new = self._latest, dict[bytes, tuple[int, int]]()
        references = []
        for row in pictures.astype(np.uint8, copy=False).reshape(-1, self._frame_bytes):
            frame = row.tobytes()
            if not (reference := new.get(frame) or earlier.get(frame)):
                self._background = self._background or frame
                packed = block.compress(frame, store_size=False, dict=self._background)
                reference = new[frame] = (self._dropped + len(self._packed), len(packed))
                self._packed += packed
            references.append(reference)
        self._latest = new
        return np.array(references, np.int64).reshape(*pictures.shape[:-1], self._frames, 2)

    def pictures(self, references: Array) -> Array:
        packed, size, background = self._packed, self._frame_bytes, self._background
        frames = [
            block.decompress(packed[start : start + length], size, dict=background)
            for start, length in (references.reshape(-1, 2) - (self._dropped, 0)).tolist()
        ]
        pixels = np.frombuffer(b"".join(frames), np.uint8)
        return pixels.reshape(*references.shape[:-2], self._frames * size)

    def keep_only(self, *references: Array) -> None:
        """Drops the frames that are older than all of these."""
        starts = [int(each[..., START].min()) for each in references]
        oldest = min(starts + [start for start, _ in self._latest.values()])
        del self._packed[: oldest - self._dropped]
        self._dropped = oldest

    def state(self) -> Tensors:
        return {
            "packed": np.frombuffer(bytes(self._packed), np.uint8),
            "background": np.frombuffer(self._background, np.uint8),
            "dropped": np.array(self._dropped, np.int64),
        }

    def load(self, state: Tensors) -> None:
        self._packed, self._dropped = bytearray(state["packed"].data), int(state["dropped"])
        self._background, self._latest = state["background"].tobytes(), {}

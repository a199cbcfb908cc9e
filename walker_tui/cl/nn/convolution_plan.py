"""The sizes, places and register tiles of a convolution's kernels: see convolution.cl."""

from itertools import product
from typing import NamedTuple

from walker_tui.cl.shape import KernelShape
from walker_tui.networks.description import Image
from walker_tui.structs import Text

MOST_TILE_VECTORS = 4
GPU_TILE_POINTS = 4
BUSY_SUMS = 8  # two units that take four cycles each need this many independent sums
LOAD_COST = 0.15  # of a multiply-add's, where loads are not yet the limit


class TileSize(NamedTuple):
    height: int
    width: int
    vectors: int


class Convolution(NamedTuple):
    """Steps and places are counted in floats. Channels and filters include their padding."""

    frames: int
    channels: int
    input_frame: int
    input_row: int
    height: int  # of a window
    width: int
    stride: int
    rows: int  # of the output
    columns: int
    filters: int
    output_row: int
    forward_tile: TileSize
    filter_tile: TileSize
    input_tile: TileSize
    # The rest is for a layer in a stack.
    real_filters: int = 0
    ends_block: int = 0
    block_row: int = 0
    # Among a sample's maps. The input's place is its border's corner, and the others are inside it.
    input_at: int = 0
    output_at: int = 0
    block_at: int = 0
    # Among the parameters, and among the transposed filters.
    filters_at: int = 0
    bias_at: int = 0
    transposed_at: int = 0

    @property
    def initialiser(self) -> list[object]:
        return [list(each) if isinstance(each, tuple) else each for each in self]


def _declaration(kind: type[TileSize] | type[Convolution]) -> str:
    types = {name: "TileSize" if name.endswith("_tile") else "int" for name in kind._fields}
    members = "".join(f"    {c_type} {name};\n" for name, c_type in types.items())
    return f"typedef struct {{\n{members}}} {kind.__name__};\n"


DECLARATIONS = Text("struct Convolution", _declaration(TileSize) + _declaration(Convolution))


def best_tile(rows: int, columns: int, vectors: int, shape: KernelShape) -> TileSize:
    """The one that covers the grid in the fewest cycles, and fits in the registers."""
    # A vector of lanes may take two registers. Some must be left for the factors.
    registers_each, registers = (1, 24) if shape.tile_vectors * shape.lanes >= 64 else (2, 12)
    most_sums = GPU_TILE_POINTS if shape.is_gpu else registers // registers_each
    # With few registers, a second vector of factors would push sums out of them.
    most_vectors = 1 if shape.is_gpu or registers_each > 1 else MOST_TILE_VECTORS

    def cycles(tile: TileSize) -> float:
        points = tile.height * tile.width
        sums, loads = points * tile.vectors * registers_each, points + tile.vectors * registers_each
        count = -(-rows // tile.height) * -(-columns // tile.width) * (vectors // tile.vectors)
        return count * (max(sums, loads, BUSY_SUMS) + LOAD_COST * loads)

    sizes = (range(1, min(size, most_sums) + 1) for size in (rows, columns, most_vectors))
    fitting = (
        TileSize(height, width, strip)
        for height, width, strip in product(*sizes)
        if height * width * strip <= most_sums and vectors % strip == 0
    )
    return min(fitting, key=cycles)


def convolution_of(
    before: Image,
    after: Image,
    grid: tuple[int, int],
    window: tuple[int, int],
    stride: int,
    shape: KernelShape,
) -> Convolution:
    """The input and the output as they are stored. `grid` is the output without its border."""
    (rows, columns), (height, width) = grid, window
    vectors, input_vectors = after.channels // shape.lanes, max(1, before.channels // shape.lanes)
    return Convolution(
        frames=before.frames,
        channels=before.channels,
        input_frame=before.size // before.frames,
        input_row=before.columns * before.channels,
        height=height,
        width=width,
        stride=stride,
        rows=rows,
        columns=columns,
        filters=after.channels,
        output_row=after.columns * after.channels,
        forward_tile=best_tile(rows, columns, vectors, shape),
        filter_tile=best_tile(height, width * before.channels, vectors, shape),
        input_tile=best_tile(rows, columns, input_vectors, shape),
    )


def table_defines(convolutions: list[Convolution]) -> dict[str, object]:
    tiles = [tile for each in convolutions for tile in each if isinstance(tile, TileSize)]
    return {
        "CONVOLUTION_TABLE": [each.initialiser for each in convolutions],
        "MOST_TILE_POINTS": max(tile.height * tile.width for tile in tiles),
        "MOST_TILE_VECTORS": max(tile.vectors for tile in tiles),
    }

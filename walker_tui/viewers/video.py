"""Encodes frames with the ffmpeg that is installed with the package."""

import subprocess
import tempfile
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import imageio_ffmpeg

from walker_tui.arrays import Array
from walker_tui.errors import InputError, WalkerError
from walker_tui.runs.files import check_writable, replacing

EVEN_SIDES = "-vf pad=ceil(iw/2)*2:ceil(ih/2)*2 -pix_fmt yuv420p"  # as players need
# One for each frame, so that no frames pile up in memory.
OWN_PALETTES = "split[a][b];[a]palettegen=stats_mode=single[p];[b][p]paletteuse=new=1:dither=none"
ENCODINGS = {
    ".mp4": f"-f mp4 -c:v libx264 -preset veryfast -crf 20 -movflags +faststart {EVEN_SIDES}",
    ".webm": f"-f webm -c:v libvpx-vp9 -deadline realtime -cpu-used 6 -crf 32 -b:v 0 {EVEN_SIDES}",
    ".gif": f"-f gif -vf fps=25,{OWN_PALETTES}",
}
# With one palette, a frame stores only the pixels that changed.
ONE_PALETTE = "split[a][b];[a]palettegen=max_colors=48[p];[b][p]paletteuse=dither=none"
FLAT_ENCODINGS = ENCODINGS | {".gif": f"-f gif -vf {ONE_PALETTE}"}


def check_video_path(path: Path) -> None:
    if path.suffix.lower() not in ENCODINGS:
        raise InputError(f"{path}: a video's name must end in {', '.join(ENCODINGS)}")
    check_writable(path)


def write_video(
    path: Path, frames: Iterator[Array], frames_per_second: float, *, is_flat: bool = False
) -> None:
    """`is_flat` says that the frames are few and plain, so that a GIF can have one palette."""
    first = next(frames)
    height, width, _ = first.shape
    source = f"-f rawvideo -pix_fmt rgb24 -s {width}x{height} -r {frames_per_second} -i -"
    encoding = (FLAT_ENCODINGS if is_flat else ENCODINGS)[path.suffix.lower()]
    options = f"-y -v error {source} {encoding}".split()
    with replacing(path) as draft, tempfile.TemporaryFile() as errors:
        command = [imageio_ffmpeg.get_ffmpeg_exe(), *options, f"file:{draft}"]
        encoder = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=errors)
        assert encoder.stdin
        try:
            with encoder.stdin:
                for frame in chain([first], frames):
                    encoder.stdin.write(frame.tobytes())
        except OSError:  # on Windows, a broken pipe is no BrokenPipeError
            if not encoder.wait():  # or else the encoder has died, and its own words say why
                raise
        finally:
            status = encoder.wait()
        if status:
            errors.seek(0)
            words = errors.read().decode(errors="replace").strip().partition("\n")[0]
            raise WalkerError(f"ffmpeg failed with status {status}: {words}")

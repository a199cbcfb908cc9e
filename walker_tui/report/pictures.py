"""The look of the pictures in a race's video."""

from functools import cache

from PIL import ImageColor, ImageFont

RACE_PIXELS = (720, 250)  # the scene, above the curve
BACKGROUND, FAINT, QUIET, TEXT = "#11151c", "#39424e", "#98a2ad", "#f0f3f6"


@cache
def font(pixels: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(pixels)


def colours_by_age(count: int) -> list[str]:
    """From violet for the youngest policy, through blue and green, to orange for the oldest."""
    hues = (280 - 250 * number / max(count - 1, 1) for number in range(count))
    return ["#{:02x}{:02x}{:02x}".format(*ImageColor.getrgb(f"hsl({h},85%,65%)")) for h in hues]

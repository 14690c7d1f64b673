"""Builds the TIFF and animated GIF sets from the web set. usage: make-formats.py WEB OUT"""
import sys
from pathlib import Path

from PIL import Image

PREDICTOR, HORIZONTAL = 317, 2


def save_tiff(photo: Image.Image, number: int, folder: Path) -> None:
    """Half are LZW, as scanners and editors write by default; the rest are deflated or uncompressed."""
    compression = ["tiff_lzw", "raw", "tiff_lzw", "tiff_adobe_deflate"][number % 4]
    tags = {} if compression == "raw" else {PREDICTOR: HORIZONTAL}
    photo.save(folder / f"{number:04d}.tif", compression=compression, tiffinfo=tags)


def save_gif(photo: Image.Image, number: int, folder: Path) -> None:
    """In half of them the whole picture moves, as in a video; in the others a patch does."""
    ground = photo.resize((560, 320))
    frames = []
    for step in range(20):
        shift = 4 * step if number % 2 else 0
        frame = ground.crop((shift, 0, shift + 480, 320))
        frame.paste(ground.crop((0, 0, 100, 100)), (18 * step, 110))
        frames.append(frame.quantize(method=Image.FASTOCTREE))
    frames[0].save(folder / f"{number:04d}.gif", save_all=True, append_images=frames[1:], duration=80, loop=0)


def main() -> None:
    sources, out = sorted(Path(sys.argv[1]).iterdir()), Path(sys.argv[2])
    for name, count, save in (("tiff", 300, save_tiff), ("gif", 20, save_gif)):
        (out / name).mkdir()
        for number, source in enumerate(sources[:count]):
            save(Image.open(source).convert("RGB"), number, out / name)


main()

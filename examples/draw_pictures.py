"""Draw the manual's pictures into docs/pictures: all of them, or those of the examples named as arguments."""

import io
import runpy
import sys
from pathlib import Path

from PIL import Image

HERE = Path(__file__).resolve()
PICTURES = HERE.parents[1] / "docs" / "pictures"
RENAMED = {"against_vowpal_wabbit": "why"}

for name in sys.argv[1:] or sorted(path.stem for path in HERE.parent.glob("*.py") if path != HERE):
    image = io.BytesIO()
    runpy.run_path(str(HERE.with_stem(name)))["figure"].savefig(image, dpi=110)
    # A palette makes the file smaller.
    small = Image.open(image).convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE)
    small.save(PICTURES / f"{RENAMED.get(name, name)}.png", optimize=True)

"""What all plots share. No window and no global pyplot state is used."""

import io
from pathlib import Path

from matplotlib.figure import Figure

from pacmdp.formats.files import guard_outputs, replacing
from pacmdp.reference.errors import InputError, quoted
from pacmdp.render.text import printable

_SUFFIXES = (".png", ".svg", ".pdf")


def check_plot_path(path: Path) -> None:
    """Refuse an unknown image format or a file that cannot be written, before any long work is done."""
    guard_outputs(files=[path])
    if path.suffix.lower() not in _SUFFIXES:
        raise InputError(
            str(path), f"{quoted(path.suffix)} is not an image format", f"Use {', '.join(_SUFFIXES)}."
        )


def new_figure(title: str, width: float, height: float) -> Figure:
    """A figure whose title is taken literally, whatever the model is called."""
    figure = Figure(figsize=(width, height), layout="constrained")
    figure.suptitle("\n".join(map(printable, title.splitlines())), parse_math=False, fontsize="medium")
    return figure


def save(figure: Figure, path: Path) -> None:
    """Write the image whole or not at all."""
    check_plot_path(path)
    # Drawn in memory, since Matplotlib's PDF writer hides a full disk behind errors of its own.
    image = io.BytesIO()
    figure.savefig(image, format=path.suffix[1:].lower(), dpi=130)
    with replacing(path) as scratch:
        scratch.write_bytes(image.getvalue())

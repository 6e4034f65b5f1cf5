"""Models and runs, put for people: `facts` as plain data, and `page` as one self-contained HTML file."""

from winnow.errors import import_extra


def require_extra() -> None:
    """Say how to install what a page needs, before there is a run to lose."""
    for module in "matplotlib", "jinja2":
        import_extra(module, "plot")

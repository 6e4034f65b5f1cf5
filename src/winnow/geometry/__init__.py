"""Geometries: a convex potential, its link to the dual space, and its Bregman divergence."""

from winnow.errors import choose
from winnow.geometry.base import Geometry, NormalizedGeometry
from winnow.geometry.laws import check_laws
from winnow.geometry.normalized import L1Ball, PNorm, Simplex
from winnow.geometry.separable import BinaryEntropy, Burg, Entropy, Euclidean, Hyperbolic

GEOMETRIES: dict[str, type[Geometry]] = {
    "euclidean": Euclidean,
    "entropy": Entropy,
    "simplex": Simplex,
    "l1_ball": L1Ball,
    "binary_entropy": BinaryEntropy,
    "pnorm": PNorm,
    "burg": Burg,
    "hyperbolic": Hyperbolic,
}


def as_geometry(geometry: str | Geometry) -> Geometry:
    """The geometry itself, or the one of that name with its default settings."""
    return geometry if isinstance(geometry, Geometry) else GEOMETRIES[choose("geometry", geometry, GEOMETRIES)]()


__all__ = [
    "GEOMETRIES",
    "BinaryEntropy",
    "Burg",
    "Entropy",
    "Euclidean",
    "Geometry",
    "Hyperbolic",
    "L1Ball",
    "NormalizedGeometry",
    "PNorm",
    "Simplex",
    "as_geometry",
    "check_laws",
]

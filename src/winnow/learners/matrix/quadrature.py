"""xᵀ·exp(Θ)·x from the tridiagonal matrix T that k steps of Lanczos' method build from x (Golub and Meurant 2010).

T has the diagonal a[:k] and the off-diagonal b[:k − 1], and b[k − 1] leads to the next step. Results are in units of
e^top, where `top` is at least the largest eigenvalue of Θ, so that nothing overflows.
"""

import math

from winnow._jit import Array, shared


@shared
def gauss(a: Array, b: Array, k: int, bump: float, top: float, space: Array) -> tuple[float, float]:
    """exp(T)₁₁, which is a lower bound, and tr exp(T), after `bump` is added to T₁₁.

    This is the implicit QL algorithm, following only the first entry of each eigenvector.
    """
    d, e, first = space[0], space[1], space[2]
    for i in range(k):
        d[i], e[i], first[i] = a[i] - top, b[i], 0.0
    d[0] += bump
    first[0] = 1.0
    corner = trace = 0.0
    for i in range(k):
        for _ in range(50):
            m = i
            while m < k - 1 and abs(e[m]) > 1e-16 * (1 + abs(d[m]) + abs(d[m + 1])):
                m += 1
            if m == i:
                break
            g = (d[i + 1] - d[i]) / (2 * e[i])
            g = d[m] - d[i] + e[i] / (g + math.copysign(math.sqrt(g * g + 1), g))
            sine = cosine = 1.0
            shift = 0.0
            for j in range(m - 1, i - 1, -1):
                f, h = sine * e[j], cosine * e[j]
                r = e[j + 1] = math.sqrt(f * f + g * g)
                sine, cosine = (f / r, g / r) if r > 0 else (0.0, 1.0)
                g = d[j + 1] - shift
                r = (d[j] - g) * sine + 2 * cosine * h
                shift = sine * r
                d[j + 1] = g + shift
                g = cosine * r - h
                first[j], first[j + 1] = (
                    cosine * first[j] - sine * first[j + 1],
                    sine * first[j] + cosine * first[j + 1],
                )
            d[i] -= shift
            e[i], e[m] = g, 0.0
        value = math.exp(d[i])
        corner += first[i] * first[i] * value
        trace += value
    return corner, trace


@shared
def radau_gap(a: Array, b: Array, k: int, top: float) -> float:
    """The most by which `gauss` can fall short: the last term of a Gauss–Radau rule with a node above the spectrum.

    The weight of that node is 1/Σp_j(node)² over the Lanczos polynomials p_j, which takes no decomposition.
    """
    if b[k - 1] == 0:
        return 0.0
    width = 0.0
    for j in range(k):
        width = max(width, top - a[j] + 2 * b[j])
    above = 2 * k * k / (width + k)  # Any node would do. This one is near the best for narrow and for wide spectra.
    previous, p, total = 0.0, 1.0, 1.0
    for j in range(k):
        previous, p = b[j] * p, ((top + above - a[j]) * p - previous) / b[j]
        total += p * p
    return math.exp(above) / total

"""Prints tables.rs, which rustfmt then lays out. It needs mpmath."""

from collections.abc import Callable

from mpmath import asin, atan, cbrt, cos, cot, expm1, log, lu_solve, matrix, mp, mpf, nint, pi, polyval, sqrt

mp.prec = 300
PARTS = 4
# For each format, the places of a fraction, and how many of them an approximation must get right.
FORMATS = {"single": (28, 25.5), "double": (60, 55)}


def over(function: Callable[[mpf], mpf], x: mpf) -> mpf:
    """function(x) / x, or its limit."""
    x = x or mpf(2) ** -120
    return function(x) / x


def log_ratio(z: mpf, part: int) -> mpf:
    f = z if part < PARTS // 2 else (z - 1) / 2
    return over(lambda f: log(1 + f, 2), f)


def cot_fall(z: mpf, _: int) -> mpf:
    return 4 / pi * (1 - 1 / over(lambda x: 1 / cot(x), sqrt(z) * pi / 4))


# The name, the comment, whether the signs alternate, and the function of z and of its part.
CURVES: list[tuple[str, str, bool, Callable[[mpf, int], mpf]]] = [
    ("ATAN", "atan t / t, for z = t²", True, lambda z, _: over(atan, sqrt(z))),
    ("ASIN", "asin t / t, for z = 4t²", False, lambda z, _: over(asin, sqrt(z) / 2)),
    ("COT", "4 / π - v cot(v π / 4), for z = v²", False, cot_fall),
    ("EXP2", "2^z", False, lambda z, _: 2**z),
    ("DECAY", "(1 - e^-z) / z", True, lambda z, _: over(lambda x: -expm1(-x), z)),
    ("LOG2", "log₂(1 + f) / f, where 1 + f is 1 + z, or half that from 1.5 up", True, log_ratio),
    ("CBRT", "2 - ∛(1 + z)", True, lambda z, _: 2 - cbrt(1 + z)),
]
CONSTANTS = [
    ("PI", "π", pi),
    ("FOUR_OVER_PI", "4 / π", 4 / pi),
    ("CUBE_ROOT_2", "∛2", cbrt(2)),
    ("CUBE_ROOT_4", "∛4", cbrt(4)),
]


def fit(curve: Callable[[mpf, int], mpf], part: int, terms: int) -> tuple[list[mpf], mpf]:
    """The polynomial through Chebyshev's extrema, highest power first, and its error. It is exact at both ends."""

    def function(v: mpf) -> mpf:
        return curve((part + v) / PARTS, part)

    nodes = [(1 - cos(pi * i / (terms - 1))) / 2 for i in range(terms)]
    powers = matrix([[v**power for power in reversed(range(terms))] for v in nodes])
    coefficients = list(lu_solve(powers, matrix([function(v) for v in nodes])))
    return coefficients, max(abs(polyval(coefficients, v) - function(v)) for v in mp.linspace(0, 1, 101))


def table(function: Callable[[mpf, int], mpf], alternates: bool, places: int, exact: float) -> list[list[int]]:
    for terms in range(3, 20):
        fits = [fit(function, part, terms) for part in range(PARTS)]
        if all(error < mpf(2) ** -exact for _, error in fits):
            break
    rows: list[list[int]] = []
    for power, unrounded in zip(reversed(range(terms)), zip(*(coefficients for coefficients, _ in fits))):
        row = [int(nint(c * (-1 if alternates else 1) ** power * 2**places)) for c in unrounded]
        assert min(row) >= 0 and not (alternates and rows and any(a < b for a, b in zip(row, rows[-1])))
        rows.append(row)
    return rows


print("//! The curves and constants of each format, in fixed point. `tables.py` writes this file.")
for name, (places, exact) in FORMATS.items():
    print(f"\npub mod {name} {{\nuse crate::elementary::curve::Curve;\n")
    print(f"/// The bits below the point.\npub const PLACES: u32 = {places};")
    for constant, comment, value in CONSTANTS:
        print(f"/// {comment}.\npub const {constant}: u64 = {int(nint(value * 2**places)):#x};")
    for curve, comment, alternates, function in CURVES:
        rows = table(function, alternates, places, exact)
        text = ", ".join("[" + ", ".join(f"{c:#x}" for c in row) + "]" for row in rows)
        print(f"/// {comment}.\npub const {curve}: Curve<{len(rows)}> =")
        print(f"Curve {{ alternates: {str(alternates).lower()}, rows: [{text}] }};")
    print("}")

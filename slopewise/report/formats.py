"""Figures as table cells. None is undefined."""

from ..core.text import number


def cell(value: float | None, digits: int = 4, sign: str = "") -> str:
    return "-" if value is None else number(value, digits, sign)


def score(value: float | None, key: str = "r2") -> str:
    """R² to three decimals; errors to four digits."""
    if value is not None and "r2" in key and abs(value) < 100:
        return f"{round(value, 3) + 0:.3f}"
    return cell(value)


def p_value(value: float | None) -> str:
    return "< 0.001" if value is not None and value < 0.001 else score(value)

"""Amounts of money."""

_SIGNS = {"USD": "$", "CNY": "¥", "EUR": "€", "GBP": "£"}


def money(amount: float, currency: str) -> str:
    """An amount under one keeps up to four decimals, since a request may cost a fraction of a cent."""
    figure = f"{amount:,.2f}" if amount >= 1 else f"{amount:.4f}".removesuffix("0").removesuffix("0")
    return _SIGNS[currency] + figure if currency in _SIGNS else f"{figure} {currency}"

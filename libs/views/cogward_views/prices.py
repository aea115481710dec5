"""What tokens cost. Sums are decimal, so that a budget is not passed by rounding."""

from decimal import Decimal

from cogward_proto.models import Prices
from cogward_proto.run_events import Usage


def exact(amount: float) -> Decimal:
    return Decimal(str(amount))


def for_one_token(price: float) -> Decimal:
    return exact(price).scaleb(-6)


def dearest_input(prices: Prices) -> Decimal:
    return for_one_token(max(prices.input, prices.cached or 0, prices.cache_write or 0))


def cost_of(prices: Prices | None, usage: Usage | None) -> float | None:
    """None is unknown, which is not free."""
    if prices is None or usage is None:
        return None
    cached = prices.input if prices.cached is None else prices.cached
    written = prices.input if prices.cache_write is None else prices.cache_write
    plain = usage.input_tokens - usage.cached_tokens - usage.cache_write_tokens
    parts = (
        (plain, prices.input),
        (usage.cached_tokens, cached),
        (usage.cache_write_tokens, written),
        (usage.output_tokens, prices.output),
    )
    return float(sum(tokens * for_one_token(price) for tokens, price in parts if tokens))

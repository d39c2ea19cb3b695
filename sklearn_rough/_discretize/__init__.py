"""Cut numbers into intervals that keep the classes apart."""

from ._transformer import DiscernibilityDiscretizer

__all__ = ["DiscernibilityDiscretizer"]

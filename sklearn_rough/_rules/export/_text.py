"""A model as text."""

from ..model import Model, show


def to_text(model: Model, merged: bool) -> str:
    """Return one line for each rule or, if `merged`, for each class."""
    if not model.rules:
        label = show(model.classes.tolist()[model.fallback.prior.argmax()])
        return f"(no rules: every row gets the most frequent class, {label})"
    return "\n".join(map(str, model.rules.merged())) if merged else repr(model.rules)

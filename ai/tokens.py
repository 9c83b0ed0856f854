"""How much of a context window a text takes."""

_DIGITS = b"0123456789"


def estimate_tokens(text: str) -> int:
    """A cautious count that needs no tokenizer: a token for each digit, and for 3 other bytes."""
    data = text.encode(errors="replace")
    others = len(data.translate(None, _DIGITS))
    return len(data) - others + -(-others // 3)

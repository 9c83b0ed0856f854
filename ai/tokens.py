"""How much of a context window a text takes."""


def estimate_tokens(text: str) -> int:
    """A cautious count that needs no tokenizer: one token for three bytes of UTF-8."""
    size = len(text) if text.isascii() else len(text.encode(errors="replace"))
    return -(-size // 3)

"""Text as it can be stored and sent."""


def well_formed(text: str) -> str:
    """Replaces half an emoji, as a cut leaves it, which no model or database takes."""
    return text.encode(errors="replace").decode()


def clip(text: str, length: int) -> str:
    """The start of a long text, with a note of how much is missing."""
    if len(text) <= length:
        return text
    return f"{text[:length]}… [{len(text) - length:,} more characters]"

"""Domain assistants from typed tools: the model understands and words, code decides."""

import lazy_loader

# `__init__.pyi` lists the public names. Each loads on first use, so one layer does not import all.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

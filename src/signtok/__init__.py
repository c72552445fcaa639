"""signtok: train a sign language translator on your own videos, and run it on a laptop."""

import lazy_loader

# The names are in __init__.pyi, and are imported on first use: torch alone takes a second.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

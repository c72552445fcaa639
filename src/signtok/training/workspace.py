"""The workspace of a translator."""

from functools import partial

from signtok.engine import workspace
from signtok.model.folder import CARD

Workspace = partial(workspace.Workspace, card=CARD)

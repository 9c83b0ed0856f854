"""A genetics helpdesk, with one file for each pattern, A to H."""

from cuegraph.demo import (  # noqa: F401  (importing them registers their tools)
    a_lookup,
    b_chain,
    c_clarification,
    d_ingestion,
    e_streaming,
    f_traversal,
    g_decomposition,
    h_cancellation,
)
from cuegraph.demo.library import load_sheets
from cuegraph.demo.plugin import EXAMPLES, NOTICE, genetics

__all__ = ["EXAMPLES", "NOTICE", "genetics", "load_sheets"]

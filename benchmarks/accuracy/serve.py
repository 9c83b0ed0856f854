"""Keeps a local model running, so that benchmark runs share it and its cache of prompts.

python -m benchmarks.accuracy.serve [local:FILE.gguf]
"""

import argparse
import threading
from contextlib import suppress

from cuegraph.ai.local import serve

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="local")
    served = serve(parser.parse_args().model)
    print(f"--base-url={served.base_url} --api-key={served.api_key}", flush=True)
    with suppress(KeyboardInterrupt):
        threading.Event().wait()

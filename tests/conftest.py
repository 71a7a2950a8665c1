import os
import tempfile
from pathlib import Path

# Keeps the tests' compiled Java classes out of the user's cache; zig's is too slow to refill.
os.environ.setdefault("ZIG_GLOBAL_CACHE_DIR", str(Path.home() / ".cache/zig"))
_cache = tempfile.TemporaryDirectory()
os.environ["XDG_CACHE_HOME"] = _cache.name

"""What all the small models share: they load once, fail with a cause, and take turns on the cores."""

import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from ...schema.errors import Unavailable
from ...schema.settings import settings

Loaded = TypeVar("Loaded")

RETRY_AFTER = 30  # seconds; a failed download is slow, and requests should not each wait for one

# A text a core: onnxruntime's own threads spin while they wait, which starves everything else on a small machine.
cores = ThreadPoolExecutor(os.cpu_count())

_locks: dict[str, threading.Lock] = {}
_models: dict[str, Any] = {}
_failures: dict[str, tuple[float, str]] = {}


def loaded_once(name: str, load: Callable[[], Loaded]) -> Loaded:
    """Return the model, loading it on first use. Raises `Unavailable` if it cannot be loaded."""
    with _locks.setdefault(name, threading.Lock()):
        if name not in _models:
            retry_at, cause = _failures.get(name, (0, ""))
            if time.monotonic() < retry_at:
                raise Unavailable(cause)
            os.environ |= {"ORT_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
            try:
                _models[name] = load()
            except Exception as error:  # the hub client, fastembed and onnxruntime share no error type
                cause = f"The {name} could not be loaded into {settings().cache / 'models'}: {error}"
                _failures[name] = time.monotonic() + RETRY_AFTER, cause
                raise Unavailable(cause) from error
        return _models[name]

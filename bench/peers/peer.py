"""What a baseline in Python needs to talk to the benchmark harness.

A script gets its libraries from `require`, reads its parameters and inputs, and
then calls `serve`.
"""

import importlib
import os
import sys
import time
from collections.abc import Callable, Mapping
from types import ModuleType
from typing import Any, NoReturn

# Libraries print banners, so the answers get a descriptor of their own.
_answers = os.fdopen(os.dup(sys.stdout.fileno()), "w", buffering=1)
os.dup2(sys.stderr.fileno(), sys.stdout.fileno())


def missing(reason: str) -> NoReturn:
    """Report that this baseline cannot run here, and exit."""
    print("missing", reason, file=_answers)
    sys.exit(0)


def require(module: str) -> ModuleType:
    """Import a module, or report this baseline as missing."""
    try:
        return importlib.import_module(module)
    except (ImportError, OSError):
        missing(f"Python cannot import {module}")


def param(name: str) -> str:
    """Return a parameter of the workload."""
    return os.environ[f"PEER_{name}"]


def load(name: str, dtype: str) -> Any:
    """Return an input as a flat NumPy array."""
    return require("numpy").fromfile(name, dtype=dtype)


def wall_ms(run: Callable[[], object]) -> float:
    """Time one call by the host's clock."""
    start = time.perf_counter()
    run()
    return (time.perf_counter() - start) * 1e3


def device_ms(run: Callable[[], object]) -> float:
    """Time what one call enqueues on PyTorch's current CUDA stream."""
    cuda = require("torch").cuda
    start, end = cuda.Event(enable_timing=True), cuda.Event(enable_timing=True)
    start.record()
    run()
    end.record()
    end.synchronize()
    return float(start.elapsed_time(end))


def serve(
    timer: Callable[[Callable[[], object]], float],
    run: Callable[[], object],
    outputs: Callable[[], Mapping[str, Any]],
) -> None:
    """Answer the harness until it hangs up. The outputs are NumPy arrays."""
    for request in sys.stdin:
        if request == "run\n":
            print(timer(run), file=_answers)
        else:
            for name, array in outputs().items():
                array.tofile(f"{name}.out")
            print("saved", file=_answers)

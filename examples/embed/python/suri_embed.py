"""The functions of suri_embed.h, from the library that lies beside this file."""

import ctypes
import enum
import os
from collections.abc import Callable
from ctypes import POINTER, c_char_p, c_float, c_int32, c_int64, c_uint64, c_void_p
from pathlib import Path

CPU = -1
POOLINGS = ("sum", "mean")
METHODS = ("sgd", "rowwise_adagrad", "adam", "partial_rowwise_adam")


class Status(enum.IntEnum):
    """What a call returns."""

    OK = 0
    ARGUMENT = 1
    ORDER = 2
    BOUNDS = 3
    OUT_OF_MEMORY = 4
    FAILED = 5


class Error(RuntimeError):
    """A call that did not return OK."""

    def __init__(self, status: Status, message: str) -> None:
        super().__init__(message)
        self.status = status


class Table(ctypes.Structure):
    """A suri_table."""

    _fields_ = (("rows", c_int64), ("width", c_int64))


class Config(ctypes.Structure):
    """A suri_config."""

    _fields_ = (
        ("tables", POINTER(Table)),
        ("table_count", c_int32),
        ("device", c_int32),
        ("pooling", c_int32),
        ("method", c_int32),
        ("learning_rate", c_float),
        ("strict", c_int32),
        ("seed", c_uint64),
        ("l1_rows", c_int64),
        ("l2_rows", c_int64),
        ("folder", c_char_p),
    )


class Batch(ctypes.Structure):
    """A suri_batch."""

    _fields_ = (
        ("ids", c_void_p),
        ("weights", c_void_p),
        ("offsets", c_void_p),
        ("id_count", c_int64),
        ("bag_count", c_int64),
    )


_library = ctypes.CDLL(str(Path(__file__).resolve().with_name("libsuri_embed.so")))
_library.suri_error.restype = c_char_p
_loaded_in = os.getpid()


def forked() -> bool:
    """Report whether this is a forked child, which has none of Go's threads."""
    return os.getpid() != _loaded_in


def _bind(name: str, *types: type) -> Callable[..., None]:
    function = _library[name]
    function.argtypes = types

    def call(*arguments: object) -> None:
        if forked():  # the call could hang
            raise RuntimeError(
                "a forked process cannot use Suri; use the start method 'spawn'"
            )
        if status := function(*arguments):
            raise Error(Status(status), _library.suri_error().decode(errors="replace"))

    return call


Tables = c_uint64
_Stream = ctypes.c_size_t
_Array = (c_void_p, c_int64)

open_tables = _bind("suri_open", POINTER(Tables), POINTER(Config))
close = _bind("suri_close", Tables)
prefetch = _bind("suri_prefetch", Tables, _Stream, POINTER(Batch))
forward = _bind("suri_forward", Tables, _Stream, *_Array)
weight_gradients = _bind("suri_weight_gradients", Tables, _Stream, *_Array, *_Array)
backward = _bind("suri_backward", Tables, _Stream, *_Array)
release = _bind("suri_release", Tables, _Stream)
set_learning_rate = _bind("suri_set_learning_rate", Tables, c_float)
read_rows = _bind("suri_read_rows", Tables, c_int32, c_int64, *_Array)
write_rows = _bind("suri_write_rows", Tables, c_int32, c_int64, *_Array)
commit = _bind("suri_commit", Tables)

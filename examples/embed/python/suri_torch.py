"""Suri's embedding tables as a PyTorch module, on PyTorch's tensors and stream."""

import os
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn, TypeVar, cast

import suri_embed as lib
import torch  # type: ignore[import-not-found, unused-ignore]

_F = TypeVar("_F", bound=Callable[..., Any])


def _eager(method: _F) -> _F:
    """Keep torch.compile out, as it may free a tensor whose address is still in use."""
    return cast(_F, torch.compiler.disable(method))


@dataclass(eq=False)
class Batch:
    """A batch that the tables have copied, and whose rows are on their way."""

    samples: int
    weights: torch.Tensor | None


class EmbeddingBags(torch.nn.Module):  # type: ignore[misc, unused-ignore]
    """Tables that pool bags of ids, and update their own rows in the backward pass.

    One table is like nn.EmbeddingBag(include_last_offset=True) with its optimizer.
    With several, a batch has all the bags of the first table, then those of the
    second, and the output has a sample's results side by side.

    The rows are not parameters: state_dict() and to() leave them out, and commit()
    saves them. Pooling a batch gives up the earlier ones: those that are only
    prefetched, and one that has had no backward pass.
    """

    def __init__(
        self,
        tables: Sequence[tuple[int, int]],
        *,
        mode: str = "sum",
        optimizer: str = "sgd",
        lr: float = 0.01,
        device: torch.device | str = "cpu",
        strict: bool = False,
        seed: int = 0,
        l1_rows: int = 0,
        l2_rows: int = 0,
        folder: str | os.PathLike[str] | None = None,
    ) -> None:
        """Open tables of the given rows and widths. suri_embed.h has the settings."""
        super().__init__()
        self.device = torch.empty(0, device=device).device  # which has its number
        self._on_gpu = _choose("device", self.device.type, ("cpu", "cuda")) == 1
        self._widths = [width for _, width in tables]
        config = lib.Config(
            tables=(lib.Table * len(tables))(*(lib.Table(*t) for t in tables)),
            table_count=len(tables),
            device=self.device.index if self._on_gpu else lib.CPU,
            pooling=_choose("mode", mode, lib.POOLINGS),
            method=_choose("optimizer", optimizer, lib.METHODS),
            learning_rate=lr,
            strict=strict,
            seed=seed,
            l1_rows=l1_rows,
            l2_rows=l2_rows,
            folder=None if folder is None else os.fsencode(folder),
        )
        self._tables = lib.Tables()
        lib.open_tables(self._tables, config)
        self._close = weakref.finalize(self, _close, self._tables)
        if lr == 0:  # in a config, that would stand for the default
            self.set_lr(0)

        self._ahead: list[Batch] = []  # prefetched, oldest first
        self._pooled: Batch | None = None  # between its forward and backward passes
        # Autograd calls backward only if some input needs a gradient.
        self._anchor = torch.empty(0, device=self.device, requires_grad=True)

    @_eager
    def prefetch(
        self,
        ids: torch.Tensor,
        offsets: torch.Tensor,
        per_sample_weights: torch.Tensor | None = None,
    ) -> Batch:
        """Start to fetch the rows of a batch, for a later call of the module.

        Two batches may be in flight, so call it one step ahead.
        """
        ids = self._vector("ids", ids, torch.int64)
        offsets = self._vector("offsets", offsets, torch.int32)
        bags = offsets.numel() - 1
        raw = lib.Batch(ids.data_ptr(), None, offsets.data_ptr(), ids.numel(), bags)
        if bags < 0:
            raise ValueError("offsets is empty, but must end with the number of ids")
        if per_sample_weights is not None:
            weights = self._vector("weights", per_sample_weights, torch.float32)
            if weights.numel() != ids.numel():
                raise ValueError(f"{weights.numel()} weights, but {ids.numel()} ids")
            raw.weights = weights.data_ptr()
        if self._ahead:  # the room of a batch that was pooled is needed
            self._release()
        self._enqueue(lib.prefetch, raw)
        self._ahead.append(Batch(bags // len(self._widths), per_sample_weights))
        return self._ahead[-1]

    @_eager
    def forward(
        self,
        ids: torch.Tensor | Batch,
        offsets: torch.Tensor | None = None,
        per_sample_weights: torch.Tensor | None = None,
    ) -> torch.Tensor:
        """Pool a batch: one from prefetch, or the arguments that prefetch takes."""
        if isinstance(ids, Batch):
            batch = ids
        elif offsets is None:
            raise TypeError("ids need their offsets")
        else:
            if self._ahead:
                self._skip(len(self._ahead))
            batch = self.prefetch(ids, offsets, per_sample_weights)
        if batch not in self._ahead:
            raise ValueError("the batch has been pooled already, or was given up")
        self._skip(self._ahead.index(batch))
        # Pooling comes first, so that a GPU works while autograd records the call.
        outputs = [self._pool(batch)]
        out: torch.Tensor = _Record.apply(
            self._anchor, batch.weights, self, batch, outputs
        )
        if not out.requires_grad:
            self._release()
        return out

    def set_lr(self, lr: float) -> None:
        """Set the learning rate of later backward passes."""
        lib.set_learning_rate(self._tables, lr)

    @_eager
    def read_rows(self, table: int, first: int, count: int) -> torch.Tensor:
        """Wait for the steps so far, and return a copy of some rows, on the CPU."""
        rows = torch.empty(
            count, self._widths[table], dtype=torch.float32, device="cpu"
        )
        lib.read_rows(self._tables, table, first, *_array(rows))
        return rows

    @_eager
    def write_rows(self, table: int, first: int, rows: torch.Tensor) -> None:
        """Replace some rows, and reset the optimizer's state in them."""
        if rows.shape[1:] != (self._widths[table],):
            raise ValueError(f"rows is {rows.shape}, not n by {self._widths[table]}")
        self._release()
        rows = rows.to("cpu", torch.float32).contiguous()
        lib.write_rows(self._tables, table, first, *_array(rows))

    def commit(self) -> None:
        """Wait for the steps so far, and make them durable in the folder."""
        lib.commit(self._tables)

    def close(self) -> None:
        """Release the tables and their folder now. It does not commit."""
        self._close()

    def __getstate__(self) -> NoReturn:
        """Refuse, since a copy would hold the tables' number, and not their rows."""
        raise TypeError(
            "the tables cannot be copied or pickled; use commit() or read_rows()"
        )

    def _vector(self, name: str, x: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
        """Return x as the library reads it, which is a copy only if it must be."""
        if x.device != self.device or x.dim() != 1:
            raise ValueError(f"{name} must have one dimension, and be on {self.device}")
        if x.dtype == dtype:
            return x.contiguous()
        if x.is_floating_point() != dtype.is_floating_point:
            raise TypeError(f"{name} is {x.dtype}, which does not convert to {dtype}")
        if dtype == torch.int32:
            x = x.long().clamp(-1, 2**31 - 1)  # or a bad value could wrap into range
        return x.to(dtype).contiguous()

    def _enqueue(self, function: Callable[..., None], *arguments: object) -> None:
        """Make a call of a step, on PyTorch's current stream."""
        stream = 0
        if self._on_gpu:
            if torch.cuda.is_current_stream_capturing():
                raise RuntimeError("the tables cannot be part of a CUDA graph")
            stream = torch.cuda.current_stream(self.device.index).cuda_stream
        try:
            function(self._tables, stream, *arguments)
        except lib.Error as error:
            if error.status == lib.Status.BOUNDS:
                self._ahead, self._pooled = [], None
            raise

    def _release(self) -> None:
        """End the batch that was pooled, if there is one, with no update."""
        if self._pooled is not None:
            self._enqueue(lib.release)
            self._pooled = None

    def _skip(self, count: int) -> None:
        """End the batch that was pooled, and the oldest of those that were not."""
        self._release()
        for _ in range(count):
            self._enqueue(lib.release)
            del self._ahead[0]

    def _pool(self, batch: Batch) -> torch.Tensor:
        shape = batch.samples, sum(self._widths)
        out = torch.empty(shape, dtype=torch.float32, device=self.device)
        self._enqueue(lib.forward, *_array(out))
        self._pooled = self._ahead.pop(0)
        return out

    @_eager
    def _update(
        self, batch: Batch, grad: torch.Tensor, weighted: bool
    ) -> torch.Tensor | None:
        if self._pooled is not batch:
            raise RuntimeError(
                "the tables take one backward pass, for their latest forward pass"
            )
        grad, result = grad.contiguous(), None
        if weighted and batch.weights is not None:
            result = grad.new_empty(batch.weights.shape)
            self._enqueue(lib.weight_gradients, *_array(result), *_array(grad))
        self._enqueue(lib.backward, *_array(grad))
        self._pooled = None
        return result


class _Record(torch.autograd.Function):  # type: ignore[misc, unused-ignore]
    @staticmethod
    def forward(
        ctx: Any,
        _anchor: torch.Tensor,
        _weights: torch.Tensor | None,
        module: EmbeddingBags,
        batch: Batch,
        outputs: list[torch.Tensor],  # a bare tensor would be taken for an input
    ) -> torch.Tensor:
        ctx.module, ctx.batch = module, batch
        return outputs[0]

    @staticmethod
    def backward(ctx: Any, *grads: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        weights = ctx.module._update(ctx.batch, grads[0], ctx.needs_input_grad[1])
        return None, weights, None, None, None


def _array(x: torch.Tensor) -> tuple[int, int]:
    return x.data_ptr(), x.numel()


def _choose(name: str, value: str, choices: Sequence[str]) -> int:
    if value not in choices:
        raise ValueError(f"{name} is {value!r}, not one of {', '.join(choices)}")
    return choices.index(value)


def _close(tables: lib.Tables) -> None:
    if not lib.forked():
        lib.close(tables)

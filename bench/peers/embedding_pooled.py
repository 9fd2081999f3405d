"""Sum pooling, and a whole step with SGD, in PyTorch, fbgemm-gpu-cpu or Suri."""

from collections.abc import Callable
from typing import Any

import peer

torch = peer.require("torch")

# This is FBGEMM's setting too, though its PyPI build does nearly all on one thread.
threads = int(peer.param("threads"))
torch.set_num_threads(threads)

device = peer.param("device")
if device == "cuda" and not torch.cuda.is_available():
    peer.missing("this PyTorch has no CUDA")
steps = int(peer.param("steps"))
rows, width, bags = (int(peer.param(name)) for name in ("rows", "width", "bags"))
rate = float(peer.param("learning_rate"))
ids = torch.from_numpy(peer.load("ids", "int64")).to(device)
grad = torch.from_numpy(peer.load("grad", "float32")).to(device).view(bags, width)
offsets = torch.arange(0, len(ids) + 1, len(ids) // bags, device=device)

# A table's weights, its forward pass, and what follows its backward pass.
Table = tuple[Any, Callable[[], Any], Callable[[], None]]


def randomize(weights: Any) -> Any:
    """Fill weights with a repeated block, as a billion draws would take seconds."""
    block = torch.rand(65_537, width, device=device) * 0.02 - 0.01
    for part in weights.split(len(block)):
        part.copy_(block[: len(part)])
    return weights


def pytorch() -> Table:
    """Return an EmbeddingBag with a sparse gradient."""
    weights = randomize(torch.empty(rows, width, device=device))
    bag = torch.nn.EmbeddingBag.from_pretrained(
        weights, freeze=not steps, mode="sum", sparse=True, include_last_offset=True
    )

    def update() -> None:
        with torch.no_grad():  # what torch.optim.SGD does, less its bookkeeping
            bag.weight.add_(bag.weight.grad, alpha=-rate)
        bag.weight.grad = None

    return weights, lambda: bag(ids, offsets), update


def fbgemm() -> Table:
    """Return table-batched embeddings, whose backward pass includes the update."""
    ops = peer.require("fbgemm_gpu.split_table_batched_embeddings_ops_training")
    tables = ops.SplitTableBatchedEmbeddingBagsCodegen(
        [(rows, width, ops.EmbeddingLocation.HOST, ops.ComputeDevice.CPU)],
        optimizer=ops.OptimType.EXACT_SGD,
        learning_rate=rate,
    )
    weights = randomize(tables.split_embedding_weights()[0])
    return weights, lambda: tables(ids, offsets), lambda: None


def suri() -> Table:
    """Return the module of examples/embed, whose backward pass includes the update."""
    module = peer.require("suri_torch")
    tables = module.EmbeddingBags([(rows, width)], lr=rate, device=device)
    short_offsets = offsets.int()  # as Go's step has them

    class Weights:
        def __getitem__(self, some: Any) -> Any:
            return torch.cat([tables.read_rows(0, row, 1) for row in some.tolist()])

    return Weights(), lambda: tables(ids, short_offsets), lambda: None


libraries = {"PyTorch": pytorch, "FBGEMM": fbgemm, "Suri in PyTorch": suri}
table, forward, finish = libraries[peer.param("library")]()
sampled_bags = int(peer.param("sampled_bags"))
sampled = ids[: offsets[sampled_bags]]
before = table[sampled].cpu()
taken = [0]  # steps so far


def run() -> None:
    """Run the steps, or with none a forward pass."""
    if not steps:
        with torch.no_grad():
            forward()
    for _ in range(steps):
        forward().backward(grad)
        finish()
    taken[0] += steps


def outputs() -> dict[str, Any]:
    """Return the first bags' rows, then and now, and their sums."""
    if torch.get_num_threads() != threads:
        raise RuntimeError(f"ran on {torch.get_num_threads()} threads, not {threads}")
    with torch.no_grad():
        return {
            "before": before.numpy(),
            "after": table[sampled].cpu().numpy(),
            "out": forward()[:sampled_bags].cpu().numpy(),
            "steps": torch.tensor(taken).numpy(),
        }


peer.serve(peer.device_ms if device == "cuda" else peer.wall_ms, run, outputs)

"""Trains a small table with PyTorch in float64, to check package embedding against."""

from typing import Any

import peer

torch = peer.require("torch")
functional = torch.nn.functional

width = int(peer.param("width"))
rate = float(peer.param("learning_rate"))
start = torch.from_numpy(peer.load("start", "float32")).double().view(-1, width)
grad = torch.from_numpy(peer.load("grad", "float32")).double().view(-1, width)
weights = torch.from_numpy(peer.load("weights", "float32")).double()
ids = torch.from_numpy(peer.load("ids", "int64"))
starts = torch.from_numpy(peer.load("offsets", "int32")).long()[:-1]


def train(pooling: str, adam: bool) -> list[Any]:
    """Return the last output, the last gradient of the weights, and the rows."""
    table = start.clone().requires_grad_()
    factors = weights.clone().requires_grad_()
    if adam:
        decay = float(peer.param("weight_decay"))
        optimizer = torch.optim.AdamW([table], lr=rate, weight_decay=decay)
    else:
        optimizer = torch.optim.SGD([table], lr=rate)
    for _ in range(int(peer.param("steps"))):
        table.grad, factors.grad = None, torch.zeros_like(weights)
        if pooling == "none":
            out = functional.embedding(ids, table)
        else:
            given = factors if pooling == "sum" else None
            out = functional.embedding_bag(
                ids, table, starts, mode=pooling, per_sample_weights=given
            )
        out.backward(grad[: len(out)])
        optimizer.step()
    return [out, factors.grad, table]


def run() -> Any:
    """Return the results of every pooling and optimizer, one after another."""
    parts = [
        part.detach().flatten()
        for pooling in ("sum", "mean", "none")
        for adam in (False, True)
        for part in train(pooling, adam)
    ]
    return torch.cat(parts).float().numpy()


peer.serve(peer.wall_ms, run, lambda: {"results": run()})

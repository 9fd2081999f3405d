"""FBGEMM's block bucketize on the CPU, from the package fbgemm-gpu-cpu."""

from typing import Any

import peer

torch = peer.require("torch")
peer.require("fbgemm_gpu")

lengths = torch.from_numpy(peer.load("lengths", "int32"))
ids = torch.from_numpy(peer.load("ids", "int64"))
block_sizes = torch.full((int(peer.param("features")),), int(peer.param("block_size")))
buckets = int(peer.param("buckets"))
sequence = peer.param("sequence") == "true"


def run() -> Any:
    """Bucketize the batch."""
    return torch.ops.fbgemm.block_bucketize_sparse_features(
        lengths, ids, False, sequence, block_sizes, buckets
    )


def outputs() -> dict[str, Any]:
    """Return the results of one more run."""
    new_lengths, new_ids, _, _, permute = run()
    return {
        "lengths": new_lengths.numpy(),
        "ids": new_ids.numpy(),
        "permute": (permute if sequence else ids[:0]).numpy(),
    }


peer.serve(peer.wall_ms, run, outputs)

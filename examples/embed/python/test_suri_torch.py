"""Compares the module with torch.nn.EmbeddingBag, on the CPU and on any GPU."""

import copy
import io
import itertools
import os
import tempfile
import unittest
from typing import Any

import torch  # type: ignore[import-not-found, unused-ignore]
from suri_embed import Error, Status
from suri_torch import EmbeddingBags

ROWS, BAGS, RATE = 300, 32, 0.1
assert_close = torch.testing.assert_close

Inputs = tuple[torch.Tensor, torch.Tensor]


class OnTheCPU(unittest.TestCase):
    device = "cpu"

    def setUp(self) -> None:
        torch.manual_seed(1)

    def open(self, widths: tuple[int, ...] = (8,), **options: Any) -> EmbeddingBags:
        tables = [(ROWS, width) for width in widths]
        ours = EmbeddingBags(tables, lr=RATE, device=self.device, **options)
        self.addCleanup(ours.close)
        return ours

    def twin(self, ours: EmbeddingBags, table: int = 0, mode: str = "sum") -> Any:
        """Give a table random rows, and return PyTorch's own with the same."""
        rows = torch.randn_like(ours.read_rows(table, 0, ROWS))
        ours.write_rows(table, 0, rows)
        return torch.nn.EmbeddingBag.from_pretrained(
            rows.to(self.device), freeze=False, mode=mode, include_last_offset=True
        )

    def draw(self, bags: int = BAGS) -> Inputs:
        """Return bags of up to five ids, some of them empty."""
        offsets = torch.randint(6, (bags + 1,)).cumsum(0)
        offsets -= int(offsets[0])
        ids = torch.randint(ROWS, (int(offsets[-1]),))
        return ids.to(self.device), offsets.to(self.device)

    def train(self, out: torch.Tensor, want: torch.Tensor, *twins: Any) -> None:
        """Compare two outputs, and take a step from each."""
        assert_close(out, want)
        for pooled in out, want:
            pooled.sin().sum().backward()
        torch.optim.SGD([twin.weight for twin in twins], lr=RATE).step()
        for twin in twins:
            twin.zero_grad()

    def check_rows(self, ours: EmbeddingBags, *twins: Any) -> None:
        for table, twin in enumerate(twins):
            assert_close(ours.read_rows(table, 0, ROWS), twin.weight.detach().cpu())

    def test_steps_agree(self) -> None:
        for mode, l1_rows in ("sum", 0), ("mean", 0), ("sum", 64):
            with self.subTest(mode=mode, l1_rows=l1_rows):
                ours = self.open(mode=mode, l1_rows=l1_rows)
                twin = self.twin(ours, mode=mode)
                for _ in range(5):
                    inputs = self.draw()
                    self.train(ours(*inputs), twin(*inputs), twin)
                self.check_rows(ours, twin)

    def test_tables_lie_side_by_side(self) -> None:
        ours = self.open((8, 5))
        left, right = self.twin(ours, 0), self.twin(ours, 1)
        ids, offsets = self.draw(2 * BAGS)
        cut = int(offsets[BAGS])
        halves = (
            left(ids[:cut], offsets[: BAGS + 1]),
            right(ids[cut:], offsets[BAGS:] - cut),
        )
        self.train(ours(ids, offsets), torch.cat(halves, 1), left, right)
        self.check_rows(ours, left, right)

    def test_weights_get_their_gradient(self) -> None:
        ours, (ids, offsets) = self.open(), self.draw()
        twin = self.twin(ours)
        mine = torch.rand(len(ids), device=self.device, requires_grad=True)
        theirs = mine.detach().clone().requires_grad_()
        self.train(ours(ids, offsets, mine), twin(ids, offsets, theirs), twin)
        assert_close(mine.grad, theirs.grad)
        self.check_rows(ours, twin)

    def test_a_compiled_model_agrees(self) -> None:
        ours = self.open()
        twin, model = self.twin(ours), torch.compile(ours, backend="aot_eager")
        for _ in range(3):
            ids, offsets = self.draw()
            weights = torch.rand(len(ids), dtype=torch.float64, device=self.device)
            want = twin(ids, offsets, weights.float())
            self.train(model(ids.int(), offsets, weights), want, twin)
        self.check_rows(ours, twin)

    def test_strided_tensors_and_empty_batches(self) -> None:
        ours, (ids, offsets) = self.open(), self.draw()
        twin = self.twin(ours)
        strided = ids.repeat_interleave(2)[1::2]
        out, want = ours(strided, offsets), twin(ids, offsets)
        self.train(out.sum(0), want.sum(0), twin)  # whose gradient has a stride of zero
        for bags in 0, 3:
            out = ours(ids[:0], offsets.new_zeros(bags + 1))
            assert_close(out, out.new_zeros(bags, 8))
            out.sum().backward()
        self.check_rows(ours, twin)

    def test_prefetching_copies_the_batch(self) -> None:
        ours = self.open(l1_rows=64, l2_rows=128)
        twin, steps = self.twin(ours), [self.draw() for _ in range(6)]
        batch = ours.prefetch(*steps[0])
        for inputs, (ids, offsets) in itertools.pairwise(steps):
            reused = ids.clone()
            following = ours.prefetch(reused, offsets)
            reused.zero_()
            self.train(ours(batch), twin(*inputs), twin)
            batch = following
        self.check_rows(ours, twin)

    def test_only_the_latest_forward_pass_has_a_backward_pass(self) -> None:
        ours, inputs = self.open(), self.draw()
        twin = self.twin(ours)
        stale = ours(*inputs)
        with torch.inference_mode():
            assert_close(ours(*inputs), twin(*inputs))
        with self.assertRaisesRegex(RuntimeError, "latest forward pass"):
            stale.sum().backward()
        self.check_rows(ours, twin)

    def test_pooling_a_batch_gives_up_those_before_it(self) -> None:
        ours, inputs = self.open(l1_rows=64), self.draw()
        twin = self.twin(ours)
        skipped, wanted = ours.prefetch(*self.draw()), ours.prefetch(*inputs)
        self.train(ours(wanted), twin(*inputs), twin)
        with self.assertRaisesRegex(ValueError, "given up"):
            ours(skipped)
        for _ in range(2):
            ours.prefetch(*self.draw())
        self.train(ours(*inputs), twin(*inputs), twin)
        self.check_rows(ours, twin)

    def test_mistakes_lose_nothing(self) -> None:
        ours, (ids, offsets) = self.open(strict=True), self.draw()
        twin = self.twin(ours)
        with self.assertRaises(TypeError):
            ours(ids.float(), offsets)
        with self.assertRaisesRegex(ValueError, "weights"):
            ours(ids, offsets, torch.ones(1, device=self.device))
        with self.assertRaisesRegex(Error, "300") as refusal:
            ours(ids + ROWS, offsets)
        self.assertEqual(refusal.exception.status, Status.BOUNDS)
        for wrap in (2**32, -(2**32)):
            with self.assertRaisesRegex(Error, "offset"):
                ours(ids, offsets + wrap)
        with self.assertRaisesRegex(Error, "offset"):
            ours(ids, (offsets + 2**32).to(torch.uint64))
        self.train(ours(ids, offsets), twin(ids, offsets), twin)
        self.check_rows(ours, twin)
        ours.close()
        with self.assertRaisesRegex(Error, "not open"):
            ours(ids, offsets)

    def test_a_commit_is_there_at_the_next_opening(self) -> None:
        folder = self.enterContext(tempfile.TemporaryDirectory())
        ours, inputs = self.open(folder=folder), self.draw()
        twin = self.twin(ours)
        self.train(ours(*inputs), twin(*inputs), twin)
        ours.commit()
        ours.close()
        self.check_rows(self.open(folder=folder, l1_rows=64), twin)

    def test_a_model_is_not_copied_or_saved_without_its_rows(self) -> None:
        model = torch.nn.Sequential(self.open())
        with self.assertRaisesRegex(TypeError, "commit"):
            copy.deepcopy(model)
        with self.assertRaisesRegex(TypeError, "commit"):
            torch.save(model, io.BytesIO())

    def test_a_forked_child_is_refused(self) -> None:
        ours = self.open()
        if (child := os.fork()) == 0:
            refused = False
            try:
                ours.set_lr(1)
            except RuntimeError as error:
                refused = "forked" in str(error)
            finally:
                os._exit(0 if refused else 1)
        self.assertEqual(os.waitpid(child, 0)[1], 0)


@unittest.skipUnless(torch.cuda.is_available(), "needs a GPU")
class OnTheGPU(OnTheCPU):
    device = "cuda"

    def test_a_step_keeps_its_place_on_a_busy_stream_and_does_not_wait(self) -> None:
        for stream in torch.cuda.default_stream(), torch.cuda.Stream():
            with self.subTest(stream=stream), torch.cuda.stream(stream):
                ours, (ids, offsets) = self.open(), self.draw()
                twin = self.twin(ours)
                big = torch.ones(16384, 16384, device="cuda")
                for warm in (
                    False,
                    False,
                    True,
                ):  # loading kernels, and allocating, waits
                    want = twin(ids, offsets)
                    grad = torch.randn_like(want)
                    late = torch.zeros_like(ids)
                    for _ in range(3):
                        big @ big
                    late.copy_(ids)
                    behind = stream.record_event()
                    out = ours(late, offsets)
                    del late  # so that the next tensor takes its memory
                    torch.zeros_like(ids)
                    got = out.detach().clone()
                    out.backward(grad)
                    self.assertFalse(warm and behind.query(), "the step waited")
                    assert_close(got, want)
                    want.backward(grad)
                    torch.optim.SGD([twin.weight], lr=RATE).step()
                    twin.zero_grad()
                self.check_rows(ours, twin)


if __name__ == "__main__":
    unittest.main()

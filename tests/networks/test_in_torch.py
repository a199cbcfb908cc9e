"""The optimisers in torch, which are the kernels' reference."""

import pytest
import torch

from walker_tui.networks.in_torch import newton_schulz


def test_muon_evens_out_singular_values_and_keeps_their_vectors():
    torch.manual_seed(0)
    left, right = (torch.linalg.qr(torch.randn(rows, 5))[0] for rows in (9, 6))
    evened = newton_schulz(left * torch.tensor([1, 0.5, 0.2, 0.1, 0.03]) @ right.T)
    core = left.T @ evened @ right
    assert core.diag().numpy() == pytest.approx(1, abs=0.35)
    assert (core - core.diag().diag()).numpy() == pytest.approx(0, abs=1e-4)

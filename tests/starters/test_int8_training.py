import pytest
import torch

import sarcasm_suite as ss
from sarcasm_suite.nn import adapters
from sarcasm_suite.nn.int8_training import FrozenInt8
from sarcasm_suite.nn.integers import has_onednn
from sarcasm_suite.storage.runs import Run

pytestmark = pytest.mark.skipif(not has_onednn(), reason="needs an x86 CPU")


@pytest.fixture(autouse=True)
def uncompiled(monkeypatch):
    """Compiling takes most of a minute, and changes no result."""
    monkeypatch.setattr(torch, "compile", lambda function, **_: function)


def test_outputs_and_gradients_are_near_those_of_float32_despite_an_outlying_channel():
    torch.manual_seed(0)
    network = torch.nn.Sequential(torch.nn.Linear(64, 96), torch.nn.GELU(), torch.nn.Linear(96, 32))
    network.get_output_embeddings = lambda: None
    adapters.inject(network, 4)
    weights = [weight for weight in network.parameters() if weight.requires_grad]
    for weight in weights:
        torch.nn.init.normal_(weight, std=0.05)
    inputs = torch.randn(3, 20, 64).index_add_(2, torch.tensor([5]), torch.full((3, 20, 1), 300.0)).requires_grad_()
    network[0].weight.data[:, 5] /= 300

    def results():
        outputs = network(inputs)
        return [outputs, *torch.autograd.grad(outputs.sin().sum(), [inputs, *weights])]

    exact = results()
    with FrozenInt8().applied_to(network):
        rounded = results()
    errors = [((a - b).norm() / b.norm()).item() for a, b in zip(rounded, exact, strict=True)]
    assert min(errors) > 1e-5 and max(errors) < 0.05 and results()[0].equal(exact[0])


def test_a_model_trains_in_it(cli, tiny, tmp_path):
    options = {"model__lora_rank": 2, "model__lora_lr": 0.02, "trainer__precision": "int8"}
    cli("fit", "moses", *tiny("moses", **options), "--out", "run")
    assert Run(tmp_path / "run").record()["hardware"]["precision"] == "int8" and ss.load("run").explain("A: hi")

import shutil

import pytest
import torch

import helpers
import sarcasm_suite as ss
from sarcasm_suite.msti.backbones import DINOv2, describe_dinov2


def fitted(backbones, posts, **options):
    """The model after one epoch, and its weights from before."""
    torch.manual_seed(0)
    model = ss.MSTI(**helpers.tiny_options("msti", backbones) | options)
    data = ss.PostDataModule(posts, batch_size=4)
    model.prepare(data)
    before = {name: tensor.clone() for name, tensor in model.network.state_dict().items()}
    helpers.trainer().fit(model, datamodule=data)
    return model, before


def changed(model, before):
    return [name for name, tensor in model.network.state_dict().items() if not torch.equal(tensor, before[name])]


def test_a_patch_lands_in_its_own_cell_at_every_stride(backbones):
    backbone = DINOv2(describe_dinov2(backbones["dinov2"]), backbones["dinov2"]).eval()
    pixels = torch.zeros(2, 3, 256, 256, dtype=torch.uint8)
    pixels[1, :, 48:64, 160:176] = 255
    for stride, (plain, marked) in zip((8, 16, 32), backbone(pixels), strict=True):
        assert plain.shape == (32, 256 // stride, 256 // stride)
        assert divmod(int((marked - plain).norm(dim=0).argmax()), 256 // stride) == (48 // stride, 160 // stride)


def test_a_dinov2_model_loads_without_its_source(backbones, posts, tmp_path):
    source = shutil.copytree(backbones["dinov2"], tmp_path / "hub")
    model, before = fitted(backbones, posts, backbone=str(source), pretrained_backbone=True, feature_dropout=0.2)
    assert any(name.startswith("backbone.") for name in changed(model, before))
    model.save(tmp_path / "model")
    shutil.rmtree(source)
    ours, loaded = model.predictor(), ss.load(tmp_path / "model")
    ours.min_score = loaded.min_score = 0
    expected = ours.predict(ss.read(posts))
    assert any(each.boxes for each in expected) and loaded.predict(ss.read(posts)) == expected


def test_frozen_parts_keep_their_weights_and_statistics(backbones, posts):
    options = {"freeze_backbone": True, "freeze_text": 0.5, "architecture": {"num_hidden_layers": 2}}
    names = changed(*fitted(backbones, posts, **options))
    assert {name.split(".")[3] for name in names if name.startswith("encoder.encoder.layer.")} == {"1"}
    assert not any(name.startswith(("backbone.", "encoder.embeddings.")) for name in names)
    assert any(name.startswith("detector.neck.") for name in names)


@pytest.mark.parametrize(("room", "second_time"), [(2**30, 1), (0, 3)])
def test_a_frozen_backbone_runs_once_for_each_picture_that_it_has_room_for(backbones, monkeypatch, room, second_time):
    monkeypatch.setattr("sarcasm_suite.msti.backbones._MEMORY_BYTES", room)
    backbone = DINOv2(describe_dinov2(backbones["dinov2"]), backbones["dinov2"]).freeze()
    pixels, sizes = torch.randint(256, (3, 3, 224, 224), dtype=torch.uint8), []
    expected = backbone(pixels)
    backbone.model.register_forward_pre_hook(lambda _, inputs: sizes.append(len(inputs[0])))
    backbone.remember(True)
    backbone(pixels[[2, 0]])
    torch.testing.assert_close(backbone(pixels), expected)
    assert sizes == [2, second_time]


def test_the_mce_has_a_rate_of_its_own(backbones, posts):
    model, before = fitted(backbones, posts, lr=1e-2, mce_lr=1e-6)
    moves = {
        name: float((weight.detach() - before[name]).abs().max()) for name, weight in model.network.named_parameters()
    }
    assert 0 < max(move for name, move in moves.items() if name.startswith(("mce.", "project."))) < 1e-5
    assert moves["tagger.output.weight"] > 1e-3


def test_a_hub_model_that_is_no_dinov2_is_refused(backbones, posts):
    with pytest.raises(ss.SarcasmError, match=r"is a bert\. The backbone must be a DINOv2"):
        fitted(backbones, posts, backbone=backbones["bert"])

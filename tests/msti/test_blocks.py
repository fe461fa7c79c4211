from itertools import pairwise, product

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import sarcasm_suite as ss
from sarcasm_suite.msti import B2M, M2N, MCE, BiLSTMCRF, Head, LinearTagger
from sarcasm_suite.msti.detectors.anchors import YOLO_SIZES, Anchors, GoldBoxes, fit_sizes, vote
from sarcasm_suite.msti.words import BEGIN, INSIDE, OUTSIDE, split_words, to_spans, to_tags


def valid(tags):
    return (OUTSIDE, INSIDE) not in pairwise([OUTSIDE, *tags])


@pytest.mark.parametrize("size", range(224, 673, 32))
def test_converters_go_to_75_tokens_and_back(size):
    maps = [torch.randn(2, channels, size // stride, size // stride) for channels, stride in ((2, 8), (3, 16), (4, 32))]
    tokens = B2M([2, 3, 4], 6)(maps)
    assert tokens.shape == (2, 75, 6)
    assert [each.shape for each in M2N([2, 3, 4], 6)(tokens, [m.shape[-1] for m in maps])] == [m.shape for m in maps]


def test_converters_have_table_1_s_shapes_at_608():
    b2m, m2n, seen = B2M([1, 1, 1], 2), M2N([1, 1, 1], 2), []
    for layer in (*b2m.modules(), *m2n.modules()):
        if isinstance(layer, torch.nn.Conv2d | torch.nn.ConvTranspose2d):
            layer.register_forward_hook(lambda m, i, o: seen.append((i[0].shape[-1], m.kernel_size[0], o.shape[-1])))
    m2n(b2m([torch.randn(2, 1, side, side) for side in (76, 38, 19)]), [76, 38, 19])
    assert seen[:5] == [(76, 5, 19), (19, 3, 10), (38, 3, 19), (19, 3, 10), (19, 3, 10)]
    assert seen[5:] == [(10, 3, 19), (19, 5, 76), (10, 3, 19), (19, 3, 38), (10, 3, 19)]


def test_attention_maps_follow_equations_8_and_9():
    mce, tokens, mask = MCE(8, 2, 1, 0.0).eval(), torch.randn(1, 4 + 75, 8), torch.arange(79)[None] != 3
    layer = mce.layers[0].self_attn
    q, k, _ = (tokens[0] @ layer.in_proj_weight.T + layer.in_proj_bias).view(79, 3, 2, 4).permute(1, 2, 0, 3)
    A = (q @ k.mT / 2).masked_fill(~mask, -torch.inf).softmax(-1)
    found = mce.attention(tokens, mask)
    for p, q in ((0, 0), (2, 3)):
        expected = sum(A[h, 4 + 25 * i + 5 * p + q, word] for i in range(3) for h in range(2) for word in range(3)) / 6
        torch.testing.assert_close(found.text_to_image[0, p, q], expected)
    torch.testing.assert_close(found.image_to_text[0, :3], A[:, :3, 4:].sum((0, 2)) / 6)


def test_crf_against_brute_force_over_valid_sequences():
    torch.manual_seed(0)
    tagger, emissions = BiLSTMCRF(4, 4, 1, 0.0), 2 * torch.randn(2, 4, 3)
    tags, mask, crf = torch.tensor([[0, 1, 2, 0], [1, 1, 0, 0]]), torch.arange(4) < torch.tensor([[4], [2]]), tagger.crf
    losses = []
    for row, length in enumerate((4, 2)):
        paths = [path for path in product(range(3), repeat=length) if valid(path)]
        scores = torch.stack(
            [
                crf.start_transitions[path[0]]
                + sum(emissions[row, step, tag] for step, tag in enumerate(path))
                + sum(crf.transitions[a, b] for a, b in pairwise(path))
                + crf.end_transitions[path[-1]]
                for path in paths
            ]
        )
        losses.append(-scores.log_softmax(0)[paths.index(tuple(tags[row, :length].tolist()))])
        assert tagger.decode(emissions, mask)[row] == list(paths[scores.argmax()])
        marginals = torch.einsum("p,pwt->wt", scores.softmax(0), torch.eye(3)[torch.tensor(paths)])
        torch.testing.assert_close(tagger.marginals(emissions, mask)[row, :length], marginals)
    torch.testing.assert_close(tagger.loss(emissions, tags, mask), sum(losses) / 2)


@pytest.mark.parametrize("tagger", [BiLSTMCRF(4, 4, 1, 0.0), LinearTagger(4, 0.0)], ids=["crf", "linear"])
def test_only_valid_bio_is_decoded(tagger):
    torch.manual_seed(0)
    decoded = tagger.decode(20 * torch.randn(50, 6, 3), torch.ones(50, 6, dtype=torch.bool))
    assert all(map(valid, decoded)) and any(INSIDE in tags for tags in decoded)


def gold(*pictures):
    corners = torch.nn.utils.rnn.pad_sequence([torch.tensor(boxes).view(-1, 4) for boxes in pictures], batch_first=True)
    return GoldBoxes(corners, corners[..., 2] > 0)


@pytest.mark.parametrize(("assignment", "box_loss"), list(product(["best", "near"], ["mse", "ciou"])))
def test_boxes_survive_encoding_and_decoding(assignment, box_loss):
    anchors = Anchors(YOLO_SIZES, 320, assignment, box_loss)
    boxes = gold([[0.11, 0.21, 0.16, 0.24], [0.31, 0.3, 1.0, 0.99]], [], [[0.0, 0.0, 0.02, 0.9]])
    picture, anchor, corners = anchors.assign(boxes)
    assert len(corners.unique(dim=0)) == 3 and (len(anchor) == 3) == (assignment == "best")
    offsets, raw = anchors.encode(corners, anchors.priors[anchor]), torch.full((3, len(anchors.priors), 5), -30.0)
    raw[picture, anchor] = torch.column_stack(
        [offsets[:, :2].logit(1e-7), offsets[:, 2:], torch.full((len(anchor),), 9)]
    )
    torch.testing.assert_close(anchors.decode(raw)[picture, anchor], corners)
    assert anchors.loss(raw, boxes) < 1e-3 < 1 < anchors.loss(raw.roll(3, 1), boxes)
    assert [len(found) for found in anchors.detect(raw, 0.5, 0.4, 100)] == [2, 0, 1]


def test_a_box_goes_to_its_cell_and_closest_anchor_in_the_head_s_order():
    anchors = Anchors(YOLO_SIZES, 608, "best")
    (anchor,) = anchors.assign(gold([[c / 608 for c in (100, 200, 176, 255)]])).anchor
    assert anchors.priors[anchor].tolist() == pytest.approx([138 // 16, 227 // 16, 38, 76 / 608, 55 / 608])
    head, levels = Head([1, 1, 1]).eval(), [torch.zeros(1, 1, side, side) for side in (76, 38, 19)]
    before = head(levels)
    levels[1][0, 0, 14, 8] = 1
    changed = anchors.priors[(head(levels) != before).any(-1)[0]]
    assert changed[:, :3].mean(0).tolist() == [8, 14, 38]


@pytest.mark.parametrize("box_loss", ["mse", "ciou"])
def test_a_batch_with_no_box_trains_only_objectness(box_loss):
    anchors = Anchors(YOLO_SIZES, 224, "near", box_loss)
    raw = torch.zeros(2, len(anchors.priors), 5, requires_grad=True)
    anchors.loss(raw, gold([], [])).backward()
    assert (raw.grad[..., 4] > 0).all() and not raw.grad[..., :4].any()


def test_weak_boxes_that_agree_outvote_one_that_stands_alone():
    corners = torch.tensor([[0.0, 0, 8, 10], [0, 0, 11, 10], [20, 20, 22, 22]])
    voted, scores = vote(corners, torch.tensor([0.2, 0.1, 0.25]))
    assert voted[:, 2].tolist() == pytest.approx([9, 9, 22]) and 1 > scores[0] == scores[1] > scores[2] > 0


def test_fitted_anchors_find_the_sizes_in_the_data():
    sizes = torch.linspace(0.1, 0.9, 9)[:, None] * torch.tensor([1, 0.5])
    torch.testing.assert_close(torch.tensor(fit_sizes(sizes.flip(0).repeat(5, 1))), sizes)
    assert fit_sizes(sizes[:3]) == YOLO_SIZES


def test_a_raw_tweet_takes_the_training_conventions():
    raw = split_words("@Bob doesn’t LOVE this #MondayMorning... 42 🙄👍🏽\u2060 https://t.co/x")
    published = split_words("<user> doesn 't love this # mondaymorning ... <num> emoji_12 emoji_7 <url>")
    expected = [
        "<user>",
        "doesn",
        "'t",
        "love",
        "this",
        "#",
        "mondaymorning",
        "...",
        "<num>",
        "emoji",
        "emoji",
        "<url>",
    ]
    assert [word.form for word in raw] == [word.form for word in published] == expected


def test_spans_are_offsets_into_the_user_s_own_string():
    text = "İ 🙄 LOVE  the Night-Bus, #Late"
    words = split_words(text)
    tags = to_tags(words, [ss.Span(10, 23, ""), ss.Span(26, 30, "")])
    assert tags == [0, 0, 0, BEGIN, INSIDE, 0, 0, BEGIN]
    assert [span.text for span in to_spans(text, words, tags, [1.0] * 8)] == ["the Night-Bus", "Late"]


@given(st.text())
def test_words_are_in_order_and_cover_every_letter(text):
    words = split_words(text)
    assert words and all(a.end <= b.start for a, b in pairwise(words))
    assert all(any(w.start <= i < w.end for w in words) for i, letter in enumerate(text) if letter.isalpha())

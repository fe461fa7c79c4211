"""The tagger of Patro et al. (EMNLP 2019): each word with its left and right context, and socio-linguistic features.

It has no LIWC categories, which are proprietary, and it learns its word vectors from the training split.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cache

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_sequence, unpack_sequence

from sarcasm_suite._utils.extras import require
from sarcasm_suite.evaluation.extractors.linguistics import Token, analyse, examples, marked
from sarcasm_suite.records import Post

_WIDTH, _EPOCHS, _BATCH = 64, 6, 32


class _Tagger(nn.Module):
    def __init__(self, words: int, features: int) -> None:
        super().__init__()
        self.words = nn.Embedding(words + 1, _WIDTH)
        self.features = nn.EmbeddingBag(features + 1, _WIDTH, mode="sum", padding_idx=0)
        for table in (self.words, self.features):
            nn.init.normal_(table.weight, std=0.1)
        self.context, self.dropout = nn.LSTM(2 * _WIDTH, _WIDTH, bidirectional=True), nn.Dropout(0.3)
        self.output = nn.Sequential(nn.Linear(4 * _WIDTH, _WIDTH), nn.ReLU(), nn.Linear(_WIDTH, 1))

    def forward(self, posts: Sequence[Tensor]) -> Tensor:
        """A logit for each word of all the posts. A post is [word, 1 + feature] ids."""
        words = [self.dropout(torch.cat([self.words(own[:, 0]), self.features(own[:, 1:])], dim=1)) for own in posts]
        context = unpack_sequence(self.context(pack_sequence(words, enforce_sorted=False))[0])
        return self.output(self.dropout(torch.cat([torch.cat(words), torch.cat(context)], dim=1)))[:, 0]


def socio_linguistic(train: Sequence[Post], records: Sequence[Post]) -> list[Post]:
    """A tenth of the training posts choose the threshold with the best F1."""
    known = examples(train)
    forms = Counter(token.form for tokens, _ in known for token in tokens)
    words = {form: n for n, form in enumerate((form for form, uses in forms.items() if uses > 1), 1)}
    names = dict.fromkeys(name for tokens, _ in known for token in tokens for name in _features(token))
    features = {name: n for n, name in enumerate(names, 1)}

    def encoded(tokens: list[Token]) -> Tensor:
        rows = [[words.get(token.form, 0), *(features.get(name, 0) for name in _features(token))] for token in tokens]
        return nn.utils.rnn.pad_sequence(list(map(torch.tensor, rows)), batch_first=True)

    pairs = [(encoded(tokens), torch.tensor(gold).float()) for tokens, gold in known]
    held, rest = pairs[::10], [pair for n, pair in enumerate(pairs) if n % 10] or pairs
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        tagger = _Tagger(len(words), len(features))
        optimizer = torch.optim.Adam(tagger.parameters(), 3e-3)
        for batch in (batch for _ in range(_EPOCHS) for batch in torch.randperm(len(rest)).split(_BATCH)):
            posts, gold = zip(*(rest[n] for n in batch), strict=True)
            optimizer.zero_grad()
            F.binary_cross_entropy_with_logits(tagger(posts), torch.cat(gold)).backward()
            optimizer.step()
    with torch.no_grad():
        logits, order = tagger.eval()([post for post, _ in held]).sort(descending=True)
        hits = torch.cat([gold for _, gold in held])[order].cumsum(0)
        last = int((hits / (torch.arange(1, len(hits) + 1) + hits[-1])).argmax())
        threshold = logits[last : last + 2].mean()  # halfway from the last word marked to the first left out
        return [marked(post, (tagger([encoded(analyse(post.text))]) >= threshold).tolist()) for post in records]


def _features(token: Token) -> list[str]:
    return [f"tag {token.tag}", f"entity {token.entity}", *_categories().get(token.form, ())]


@cache
def _categories() -> dict[str, list[str]]:
    require("baselines", "empath")
    from empath import Empath

    found: dict[str, list[str]] = {}
    for category, words in sorted(Empath().cats.items()):
        for word in words:
            found.setdefault(word, []).append(category)
    return found

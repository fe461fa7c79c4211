"""A linear probe as the output layer's start (Kumar et al., ICLR 2022).

Under a random output layer, the quickest way for a large encoder to lower the loss is to give every text the same
vector, and it may never recover.
"""

import numpy as np
import torch
from torch import Tensor, nn


@torch.no_grad()
def fit_probe(output: nn.Linear, vectors: Tensor, labels: Tensor, penalty: float, speakers: int) -> None:
    """Set the layer to a logistic regression on [record, feature] vectors. An absent class starts at zero.

    The ``penalty`` is for text features that spread by 1 in all. The last ``speakers`` features are one-hot already.
    """
    from sklearn.linear_model import LogisticRegression

    mean, spread, text = vectors.mean(0), torch.ones(vectors.shape[1]), vectors.shape[1] - speakers
    spread[:text] = vectors[:, :text].var(0).sum().sqrt().clamp_min(1e-6)
    found = LogisticRegression(C=1 / penalty, max_iter=300).fit(((vectors - mean) / spread).numpy(), labels.numpy())
    rows = np.column_stack([found.coef_, found.intercept_])
    both = torch.tensor(np.concatenate([-rows, rows]) / 2 if len(rows) == 1 else rows, dtype=torch.float32)
    weight, classes = both[:, :-1] / spread, torch.tensor(found.classes_, device=output.weight.device)
    output.weight.zero_()[classes] = weight.to(output.weight)
    output.bias.zero_()[classes] = (both[:, -1] - weight @ mean).to(output.bias)

"""A finite-sample test that a ratio of counts, such as precision, is above a target.

A gambler starts with `risk` and, text by text, stakes a part of it on `hits - target * total` being positive. If the
true ratio is at most the target, no way of betting makes money on average, so by Markov's inequality the capital
reaches 1 with a chance of at most `risk`. Each bet is on a whole text, so its entities may be correlated in any way.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

Floats = NDArray[np.float64]

_MAX_STAKE = 0.9  # the share of the capital that the worst text may cost


def exceeds(hits: Floats, totals: Floats, typical: Floats, targets: Floats, risk: float) -> NDArray[np.bool_]:
    """[targets, columns]: where the ratio is proved above the target. The counts are [texts, columns].

    The texts must be in random order. No test works without a limit on what one text can cost: ours is the worst
    seen or, if that is more, a `typical` [columns] number of entities that are all wrong.
    """
    worst = np.stack([np.maximum((target * totals - hits).max(0), target * typical) for target in targets])
    capital = np.full(worst.shape, risk)
    squares = worst**2 / 4  # a guess at the spread, until there are texts to judge by
    for seen, (hit, total) in enumerate(zip(hits, totals, strict=True)):
        # The stake that ends at exactly 1 or 0 if gains are normal, which makes the test nearly as sharp as a z-test.
        spread = np.sqrt(squares / (seen + 1) * (len(hits) - seen))
        stake = np.exp(-(ndtri(capital) ** 2) / 2) / np.sqrt(2 * np.pi) / spread
        gain = hit - targets[:, None] * total
        capital = np.minimum(capital + np.minimum(stake, _MAX_STAKE * capital / worst) * gain, 1)
        squares += gain**2
    return capital == 1
